openapi: 3.1.0
info:
  title: recuse
  description: A recommendation service that can be told to stop using a personal attribute.
  license:
    name: Apache-2.0
    identifier: Apache-2.0
  version: 0.4.0
paths:
  /healthz:
    get:
      tags:
      - operations
      summary: Check that the process is alive
      description: |-
        ```sh
        curl localhost:8080/healthz
        ```
      operationId: healthz
      responses:
        '200':
          description: It is
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security: []
  /metrics:
    get:
      tags:
      - operations
      summary: Get the Prometheus metrics
      description: |-
        ```sh
        curl localhost:8080/metrics
        ```
      operationId: metrics
      responses:
        '200':
          description: The text format
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security: []
  /openapi.yaml:
    get:
      tags:
      - operations
      summary: Get this specification
      description: |-
        ```sh
        curl localhost:8080/openapi.yaml
        ```
      operationId: specification
      responses:
        '200':
          description: OpenAPI 3.1
          content:
            application/yaml:
              schema:
                type: string
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security: []
  /readyz:
    get:
      tags:
      - operations
      summary: Check that this replica can serve
      description: |-
        It can if it reaches the database and its active model, if there is one, is intact.

        ```sh
        curl localhost:8080/readyz
        ```
      operationId: readyz
      responses:
        '200':
          description: It can
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security: []
  /v1/attributes:
    get:
      tags:
      - evidence
      summary: List the attributes and their classes
      description: |-
        ```sh
        curl localhost:8080/v1/attributes -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_attributes
      responses:
        '200':
          description: All attributes, on one page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_AttributeRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/audits:
    get:
      tags:
      - evidence
      summary: List the repeated audits
      description: |-
        A module's first audit is part of the module.

        ```sh
        curl localhost:8080/v1/audits -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_audits
      parameters:
      - name: attribute
        in: query
        required: false
        schema:
          type: string
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of audits
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_AuditRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    post:
      tags:
      - evidence
      summary: Audit what is in force again
      description: |-
        Each module in force, and each set of them in use, is audited on the data as it is now. Workers do this themselves
        each week if the data has changed.

        ```sh
        curl -X POST localhost:8080/v1/audits -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: start_audit
      parameters:
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '201':
          description: The job has ended; read `status`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is stored
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/caller:
    get:
      tags:
      - keys
      summary: Ask whom the service takes you for
      description: |-
        ```sh
        curl localhost:8080/v1/caller -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_caller
      responses:
        '200':
          description: Your key's name and role
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallerRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - read_key: []
      - named_key:
        - read
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - data
      - named_key:
        - officer
      - named_key:
        - auditor
      - named_key:
        - admin
  /v1/deletions:
    get:
      tags:
      - people
      summary: List the receipts of deletions
      description: |-
        ```sh
        curl localhost:8080/v1/deletions -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_deletions
      parameters:
      - name: user
        in: query
        description: Only the deletions of this person.
        required: false
        schema:
          type: string
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of receipts
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_DeletionReceipt'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/deletions/{receipt}:
    get:
      tags:
      - people
      summary: Get the receipt of a deletion
      description: |-
        ```sh
        curl localhost:8080/v1/deletions/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_deletion
      parameters:
      - name: receipt
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      responses:
        '200':
          description: The receipt as it is now
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeletionReceipt'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/deletions/{receipt}/models:
    delete:
      tags:
      - people
      summary: Delete the old model versions that hold a deleted person
      description: |-
        The active model stays. No rollback to the others is possible afterwards.

        ```sh
        curl -X DELETE localhost:8080/v1/deletions/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10/models -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: delete_models
      parameters:
      - name: receipt
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      - name: versions
        in: query
        description: Deletes only these, such as `2,3`, whatever has become old since the receipt was read.
        required: false
        schema:
          type: string
          pattern: ^[0-9]{1,18}(,[0-9]{1,18})*$
      responses:
        '200':
          description: The receipt as it is now
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeletionReceipt'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/erase:
    post:
      tags:
      - serving
      summary: Erase your own vectors
      description: |-
        Each passes through every module that covers its user. An uncovered user's vector comes back as it went in.

        ```sh
        curl -X POST localhost:8080/v1/erase -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"model_version":1,"rows":[{"user_id":"1","vector":[0.3,-1.2]}]}'
        ```
      operationId: erase_vectors
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EraseBody'
        required: true
      responses:
        '200':
          description: The vectors
          headers:
            Recuse-Revision:
              schema:
                type: integer
                format: int64
              description: The revision that the answer was made from
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErasedRows'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - erase
      - named_key:
        - admin
  /v1/events:
    get:
      tags:
      - evidence
      summary: Read the event log
      description: |-
        ```sh
        curl localhost:8080/v1/events -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_events
      parameters:
      - name: kind
        in: query
        required: false
        schema:
          type: string
          enum:
          - data_imported
          - interactions_added
          - interaction_deleted
          - labels_edited
          - item_edited
          - user_deleted
          - user_disclosed
          - users_merged
          - merge_undone
          - reason_removed
          - interactions_expired
          - vectors_exported
          - eraser_exported
          - model_stored
          - model_deleted
          - model_activated
          - module_activated
          - module_stored
          - eraser_stored
          - audit_stored
          - request_received
          - request_activated
          - request_failed
          - request_withdrawn
          - user_removed_from_request
          - user_kept_on_request
          - objections_synced
          - rollout_started
          - rollout_ended
          - job_failed
          - key_created
          - key_revoked
          - settings_changed
      - name: attribute
        in: query
        required: false
        schema:
          type: string
      - name: user
        in: query
        description: Only what happened to the requests that list this user, or cover everyone, and the user's disclosures and deletions.
        required: false
        schema:
          type: string
      - name: since
        in: query
        description: From this date or time on. A date is in UTC.
        required: false
        schema:
          type: string
      - name: until
        in: query
        description: Before this date or time.
        required: false
        schema:
          type: string
      - name: newest_first
        in: query
        description: Start at the newest event, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of events
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Event'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/interactions:
    post:
      tags:
      - data
      summary: Add interactions
      description: |-
        The person's very next answer leaves them out, and if the model follows the history, counts them. They reach the
        popular list, and unknown items the catalogue, with the next tally. A call takes effect whole or not at all. To retry one
        whose interactions have no `timestamp`, send an `Idempotency-Key`, or they count as the newest again.

        ```sh
        curl -X POST localhost:8080/v1/interactions -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"interactions":[{"item_id":"7","timestamp":"2024-01-31T09:30:00Z","user_id":"1"}]}'
        ```
      operationId: add_interactions
      parameters:
      - name: Idempotency-Key
        in: header
        description: Within a day, a repeat gives the first answer and changes nothing
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewInteractions'
        required: true
      responses:
        '200':
          description: They are stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InteractionsAdded'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - data
      - named_key:
        - admin
  /v1/items:
    get:
      tags:
      - data
      summary: List the items
      description: |-
        ```sh
        curl localhost:8080/v1/items -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_items
      parameters:
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of items, with the hidden ones
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Item'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - data
      - named_key:
        - admin
    post:
      tags:
      - data
      summary: Edit many items
      description: |-
        Each is as in `PUT /v1/items/{id}`, with its `item_id`. A call takes effect whole or not at all.

        ```sh
        curl -X POST localhost:8080/v1/items -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"items":[{"item_id":"1","properties":{"in_stock":false}}]}'
        ```
      operationId: put_items
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ItemEdits'
        required: true
      responses:
        '200':
          description: They are stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BulkStored'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - data
      - named_key:
        - admin
  /v1/items/{id}:
    get:
      tags:
      - data
      summary: Get an item
      description: |-
        ```sh
        curl localhost:8080/v1/items/1 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_item
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      responses:
        '200':
          description: The item
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Item'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - data
      - named_key:
        - admin
    put:
      tags:
      - data
      summary: Edit or hide an item
      description: |-
        An unknown item is added. Without a `vector`, it is placed by its categories and properties, and then by its first users.

        ```sh
        curl -X PUT localhost:8080/v1/items/1 -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"categories":["Drama"],"hidden":false,"properties":{"in_stock":true},"title":"Night Train"}'
        ```
      operationId: put_item
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ItemEdit'
        required: true
      responses:
        '200':
          description: The item as it is now
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Item'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - data
      - named_key:
        - admin
  /v1/items/{id}/similar:
    get:
      tags:
      - serving
      summary: Get the items most like an item
      description: |-
        The score is the cosine of the two item vectors, scaled down for an item that was learnt from fewer than ten users, or
        placed by its content alone. No user's vector is involved, so `at`,
        `calibrate`, `explain` and `preview` change nothing.

        ```sh
        curl localhost:8080/v1/items/1/similar -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_similar
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      - name: user_id
        in: query
        description: |-
          On the popular and the similar list: leaves out what this user has seen or disliked. For the role `read`, and a key
          with `max_depth`, it leaves nothing out.
        required: false
        schema:
          type: string
      - name: preview
        in: query
        description: 'An attribute: the list as it would be if its current module covered this user too. It needs the role `admin`.'
        required: false
        schema:
          type: string
      - name: k
        in: query
        description: How many items.
        required: false
        schema:
          type: integer
          format: int32
          default: 10
          maximum: 10000
          minimum: 1
      - name: offset
        in: query
        description: Skips this many. If anything changes between two pages they can overlap, which `cursor` prevents.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 9999
          minimum: 0
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: exclude
        in: query
        description: Leaves these items out. In a query, repeat it, or separate the ids by commas.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
      - name: allow
        in: query
        description: Lists only these items. An empty list allows nothing.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
      - name: category
        in: query
        description: Lists only items in one of these categories, in any letter case, or below one in a path such as `Clothing > Hats`.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: where
        in: query
        description: Conditions on the items, such as `in_stock=true`, `size=S,M`, `released<=now` or `category!=Horror`. All must hold.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: pin
        in: query
        description: Puts these items first, in this order, if they pass the other filters.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
          maxItems: 100
      - name: max_per_category
        in: query
        description: At most this many items of one category, over all the pages of the list. Pinned items count, and always stay.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 1
      - name: days
        in: query
        description: The popular list counts only the day of the newest interaction, and this many before it.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 1
      - name: at
        in: query
        description: |-
          The time of the visit: `now`, an RFC 3339 time or a Unix time. The list then blends in the trend, as suits a return
          or a session. Without it, the list continues the last visit. It tells when that was, so it is closed to the role `read`.
        required: false
        schema:
          type: string
        example: now
      - name: include_seen
        in: query
        description: Also lists what the user has seen. For the role `read`, lists always do.
        required: false
        schema:
          type: boolean
      - name: calibrate
        in: query
        description: Re-ranks the best 100 towards the popularity of the user's own items; for a covered user, of everyone's.
        required: false
        schema:
          type: number
          format: double
          maximum: 1
          minimum: 0
      - name: explain
        in: query
        description: Adds `because` to each item. It shows the user's history, so it needs the role `admin`.
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: The list
          headers:
            Recuse-Revision:
              schema:
                type: integer
                format: int64
              description: The revision that the answer was made from
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SimilarItems'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - read_key: []
      - named_key:
        - read
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - admin
  /v1/jobs:
    get:
      tags:
      - versions
      summary: List the trainings, activations and audits
      description: |-
        ```sh
        curl localhost:8080/v1/jobs -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_jobs
      parameters:
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of jobs
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Job'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/jobs/{id}:
    get:
      tags:
      - versions
      summary: Get a job
      description: |-
        ```sh
        curl localhost:8080/v1/jobs/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_job
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/keys:
    get:
      tags:
      - keys
      summary: List the named keys
      description: |-
        ```sh
        curl localhost:8080/v1/keys -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_keys
      responses:
        '200':
          description: All keys, the revoked ones too, on one page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_AccessKey'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
    post:
      tags:
      - keys
      summary: Create a named key
      description: |-
        Once there is one, every route under `/v1` needs a key.

        ```sh
        curl -X POST localhost:8080/v1/keys -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"max_depth":20,"name":"shop-frontend","role":"serve"}'
        ```
      operationId: create_key
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewKey'
        required: true
      responses:
        '201':
          description: The key
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CreatedKey'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/keys/{name}:
    delete:
      tags:
      - keys
      summary: Revoke a named key
      description: |-
        It opens nothing on any replica when the answer arrives. Repeating the call changes nothing.

        ```sh
        curl -X DELETE localhost:8080/v1/keys/shop-frontend -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: revoke_key
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
        example: shop-frontend
      responses:
        '200':
          description: The revoked key
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccessKey'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/models:
    get:
      tags:
      - versions
      summary: List model versions
      description: |-
        ```sh
        curl localhost:8080/v1/models -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_models
      parameters:
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of models
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_ModelRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    post:
      tags:
      - versions
      summary: Train a model
      description: |-
        Before it is served, every attribute in force is refitted and audited for it. If one misses a
        limit the job fails, the old model stays, and the new one is kept without being served.

        ```sh
        curl -X POST localhost:8080/v1/models -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"activate":false,"model":"mf","seed":1}'
        ```
      operationId: train_model
      parameters:
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewModel'
        required: true
      responses:
        '201':
          description: The job has ended; read `status`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is stored
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/models/{version}:
    get:
      tags:
      - versions
      summary: Get a model version
      description: |-
        ```sh
        curl localhost:8080/v1/models/1 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_model
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: integer
          format: int64
        example: 1
      responses:
        '200':
          description: The model
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    delete:
      tags:
      - versions
      summary: Delete a model version
      description: |-
        Its weights go, with those of its modules. The report still names it. The active model cannot be deleted.

        ```sh
        curl -X DELETE localhost:8080/v1/models/2 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: delete_model
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: integer
          format: int64
        example: 2
      responses:
        '200':
          description: The deleted model
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/models/{version}/activate:
    post:
      tags:
      - versions
      summary: Serve another model version
      description: |-
        Every attribute in force is first refitted and audited for it; if one misses a limit, the old
        model stays. `wait` is 60 by default.

        ```sh
        curl -X POST localhost:8080/v1/models/1/activate -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: activate_model
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: integer
          format: int64
        example: 1
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '200':
          description: The model is active
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is still at work
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/models/{version}/comparison/{other}:
    get:
      tags:
      - versions
      summary: Compare two model versions
      description: |-
        How the top-10 lists change from `version` to `other`, before any erasure, for up to 20,000 users
        whom both know. Recall counts only the interactions that both models withhold.

        ```sh
        curl localhost:8080/v1/models/1/comparison/2 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: compare_models
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: integer
          format: int64
        example: 1
      - name: other
        in: path
        required: true
        schema:
          type: integer
          format: int64
        example: 2
      responses:
        '200':
          description: The comparison
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comparison'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/modules:
    get:
      tags:
      - versions
      summary: List module versions
      description: |-
        ```sh
        curl localhost:8080/v1/modules -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_modules
      parameters:
      - name: attribute
        in: query
        required: false
        schema:
          type: string
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of modules
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_ModuleRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    post:
      tags:
      - versions
      summary: Train a module for an attribute
      description: |-
        It replaces the attribute's current module if it meets its own limits and those of every active
        request. It covers nobody by itself, but requests then need no training.

        ```sh
        curl -X POST localhost:8080/v1/modules -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"attribute":"gender","method":"pau","params":{"strength":2}}'
        ```
      operationId: train_module
      parameters:
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewModule'
        required: true
      responses:
        '201':
          description: The job has ended; read `status`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is stored
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/modules/{version}:
    get:
      tags:
      - versions
      summary: Get a module version, with its audit
      description: |-
        ```sh
        curl localhost:8080/v1/modules/1 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_module
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: integer
          format: int64
        example: 1
      responses:
        '200':
          description: The module
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModuleRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/modules/{version}/activate:
    post:
      tags:
      - versions
      summary: Make an earlier module current again
      description: |-
        It must belong to the active model, and meet the limits of every active request. `wait` is 60 by default.

        ```sh
        curl -X POST localhost:8080/v1/modules/1/activate -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: activate_module
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: integer
          format: int64
        example: 1
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '200':
          description: The module is current
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is still at work
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/objections:
    get:
      tags:
      - requests
      summary: List the sources that have been synced
      description: |-
        ```sh
        curl localhost:8080/v1/objections -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_sources
      responses:
        '200':
          description: All sources, on one page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_SourceRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/objections/{source}:
    put:
      tags:
      - requests
      summary: Make a source's objections exactly these
      description: |-
        All of it takes effect or nothing, and other sources and requests stay as they are. Those who are added get the
        popular list until a module is in force for them. The body may also be the file, as `text/csv`.

        ```sh
        curl -X PUT localhost:8080/v1/objections/helpdesk -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"dry_run":true,"objections":[{"attribute":"gender","received_at":"2024-01-31","reference":"117","user_id":"1"}]}'
        ```
      operationId: sync_objections
      parameters:
      - name: source
        in: path
        required: true
        schema:
          type: string
        example: helpdesk
      - name: dry_run
        in: query
        description: The same as in the body, for a table.
        required: false
        schema:
          type: boolean
      - name: force
        in: query
        description: The same as in the body, for a table.
        required: false
        schema:
          type: boolean
      - name: if_version
        in: query
        description: The same as in the body, for a table.
        required: false
        schema:
          type: integer
          format: int64
      - name: user_column
        in: query
        description: 'The column of user ids: its name, or in a table without a header its place, from 1.'
        required: false
        schema:
          type: string
      - name: attribute_column
        in: query
        required: false
        schema:
          type: string
      - name: attribute
        in: query
        description: The attribute of every row, for a list of ids. `*` switches profiling off.
        required: false
        schema:
          type: string
      - name: no_profiling
        in: query
        description: The same as `attribute=*`.
        required: false
        schema:
          type: boolean
      - name: time_column
        in: query
        description: The column of the times of receipt.
        required: false
        schema:
          type: string
      - name: reference_column
        in: query
        required: false
        schema:
          type: string
      - name: header
        in: query
        description: The columns of a table without a header, separated by commas.
        required: false
        schema:
          type: string
      - name: only
        in: query
        description: Counts only the rows with one of these values, such as `preference=opt_out`.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: skip_empty_ids
        in: query
        required: false
        schema:
          type: boolean
      - name: time_format
        in: query
        description: A strftime pattern, such as `%d.%m.%Y`.
        required: false
        schema:
          type: string
      - name: encoding
        in: query
        description: Such as `latin1`. By default it is the `charset` of the `Content-Type`, or UTF-8.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ObjectionList'
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: What it did, or would do
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Synced'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/pages:
    post:
      tags:
      - serving
      summary: Get a whole page
      description: |-
        The rows are filled in order. Each is the list that its own route would give, with the items of the rows before it
        excluded. A row that its filters empty is returned empty.

        ```sh
        curl -X POST localhost:8080/v1/pages -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"rows":[{"kind":"for_you","max_per_category":4,"name":"For you"},{"kind":"trending","name":"Trending"}],"user_id":"1"}'
        ```
      operationId: post_page
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PageBody'
        required: true
      responses:
        '200':
          description: The page
          headers:
            Recuse-Revision:
              schema:
                type: integer
                format: int64
              description: The revision that the answer was made from
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FilledPage'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - read_key: []
      - named_key:
        - read
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - admin
  /v1/popular:
    get:
      tags:
      - serving
      summary: Get the items that most users had
      description: |-
        With `days`, those of the newest days. With `at`, the fitted trend that a newcomer gets.
        No user's vector is involved, so `calibrate`, `explain` and `preview` change nothing.

        ```sh
        curl localhost:8080/v1/popular -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_popular
      parameters:
      - name: user_id
        in: query
        description: |-
          On the popular and the similar list: leaves out what this user has seen or disliked. For the role `read`, and a key
          with `max_depth`, it leaves nothing out.
        required: false
        schema:
          type: string
      - name: preview
        in: query
        description: 'An attribute: the list as it would be if its current module covered this user too. It needs the role `admin`.'
        required: false
        schema:
          type: string
      - name: k
        in: query
        description: How many items.
        required: false
        schema:
          type: integer
          format: int32
          default: 10
          maximum: 10000
          minimum: 1
      - name: offset
        in: query
        description: Skips this many. If anything changes between two pages they can overlap, which `cursor` prevents.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 9999
          minimum: 0
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: exclude
        in: query
        description: Leaves these items out. In a query, repeat it, or separate the ids by commas.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
      - name: allow
        in: query
        description: Lists only these items. An empty list allows nothing.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
      - name: category
        in: query
        description: Lists only items in one of these categories, in any letter case, or below one in a path such as `Clothing > Hats`.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: where
        in: query
        description: Conditions on the items, such as `in_stock=true`, `size=S,M`, `released<=now` or `category!=Horror`. All must hold.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: pin
        in: query
        description: Puts these items first, in this order, if they pass the other filters.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
          maxItems: 100
      - name: max_per_category
        in: query
        description: At most this many items of one category, over all the pages of the list. Pinned items count, and always stay.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 1
      - name: days
        in: query
        description: The popular list counts only the day of the newest interaction, and this many before it.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 1
      - name: at
        in: query
        description: |-
          The time of the visit: `now`, an RFC 3339 time or a Unix time. The list then blends in the trend, as suits a return
          or a session. Without it, the list continues the last visit. It tells when that was, so it is closed to the role `read`.
        required: false
        schema:
          type: string
        example: now
      - name: include_seen
        in: query
        description: Also lists what the user has seen. For the role `read`, lists always do.
        required: false
        schema:
          type: boolean
      - name: calibrate
        in: query
        description: Re-ranks the best 100 towards the popularity of the user's own items; for a covered user, of everyone's.
        required: false
        schema:
          type: number
          format: double
          maximum: 1
          minimum: 0
      - name: explain
        in: query
        description: Adds `because` to each item. It shows the user's history, so it needs the role `admin`.
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: The list
          headers:
            Recuse-Revision:
              schema:
                type: integer
                format: int64
              description: The revision that the answer was made from
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendations'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - read_key: []
      - named_key:
        - read
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - admin
  /v1/recommendations:
    post:
      tags:
      - serving
      summary: Get lists for many users, a session or your own vector
      description: |-
        The last two pass through the modules of every request for everyone, and of those that list their `user_id`.

        ```sh
        curl -X POST localhost:8080/v1/recommendations -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"exclude":["3"],"k":5,"users":["1","2"]}'
        ```
      operationId: post_recommendations
      parameters:
      - name: explain
        in: query
        description: The same as `explain` in the body.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ListBody'
        required: true
      responses:
        '200':
          description: The lists
          headers:
            Recuse-Revision:
              schema:
                type: integer
                format: int64
              description: The revision that the answer was made from
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ManyLists'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - read_key: []
      - named_key:
        - read
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - admin
  /v1/report:
    get:
      tags:
      - evidence
      summary: Get the auditor's report
      description: |-
        ```sh
        curl localhost:8080/v1/report -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_report
      parameters:
      - name: user
        in: query
        description: Only what concerns this user.
        required: false
        schema:
          type: string
      - name: format
        in: query
        description: By default JSON, or HTML if `Accept` starts with `text/html`.
        required: false
        schema:
          type: string
          enum:
          - json
          - html
      responses:
        '200':
          description: The report
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
            text/html:
              schema:
                type: string
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/rollouts:
    get:
      tags:
      - versions
      summary: List the rollouts
      description: |-
        ```sh
        curl localhost:8080/v1/rollouts -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_rollouts
      parameters:
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of rollouts, without their results
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Rollout'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    post:
      tags:
      - versions
      summary: Start a rollout
      description: |-
        The erasers that the treated people need are first fitted and audited, so every request in force holds in both arms.
        `wait` is 60 by default.

        ```sh
        curl -X POST localhost:8080/v1/rollouts -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"erase":"gender","share":0.1}'
        ```
      operationId: start_rollout
      parameters:
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewRollout'
        required: true
      responses:
        '201':
          description: It is running or has failed; read `status`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rollout'
        '202':
          description: It is preparing
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rollout'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/rollouts/{id}:
    get:
      tags:
      - versions
      summary: Get a rollout, with its results
      description: |-
        Until an hour after its end, each call reads every person's events.

        ```sh
        curl localhost:8080/v1/rollouts/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_rollout
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '200':
          description: The rollout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RolloutResults'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    delete:
      tags:
      - versions
      summary: End a rollout
      description: |-
        Everyone's answers are then byte for byte those without it. Its results stay.

        ```sh
        curl -X DELETE localhost:8080/v1/rollouts/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: end_rollout
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      responses:
        '200':
          description: It has ended
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rollout'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/settings:
    get:
      tags:
      - requests
      summary: Get the settings that all processes share
      description: |-
        ```sh
        curl localhost:8080/v1/settings -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_settings
      responses:
        '200':
          description: The settings
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Settings'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    put:
      tags:
      - requests
      summary: Change the settings that all processes share
      description: |-
        ```sh
        curl -X PUT localhost:8080/v1/settings -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"retrain_after_days":7}'
        ```
      operationId: put_settings
      parameters:
      - name: dry_run
        in: query
        description: Only says what the settings would be, and what a retention would delete.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SettingsEdit'
        required: true
      responses:
        '200':
          description: The settings
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Settings'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/tallies:
    post:
      tags:
      - data
      summary: Publish a tally now
      description: |-
        A tally brings the events so far into the popular lists, and places new items. A worker makes one every five seconds.

        ```sh
        curl -X POST localhost:8080/v1/tallies -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: publish_tally
      responses:
        '200':
          description: It is served
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tallied'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/unlearning-requests:
    get:
      tags:
      - requests
      summary: List requests
      description: |-
        ```sh
        curl localhost:8080/v1/unlearning-requests -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_requests
      parameters:
      - name: user
        in: query
        description: Only requests that list this user, or cover everyone.
        required: false
        schema:
          type: string
      - name: with_removals
        in: query
        description: 'With `user`: also the requests that they were taken off.'
        required: false
        schema:
          type: boolean
      - name: attribute
        in: query
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - queued
          - training
          - active
          - failed
          - withdrawn
      - name: scope
        in: query
        required: false
        schema:
          type: string
          description: '`everyone` includes users who come later.'
          enum:
          - everyone
          - users
      - name: until_active
        in: query
        description: Only requests that call for the popular list until they are active.
        required: false
        schema:
          type: string
          description: What covered users are served while no module is in force for them.
          enum:
          - popular
      - name: since
        in: query
        description: Filed from this date or time on. A date is in UTC.
        required: false
        schema:
          type: string
      - name: until
        in: query
        description: Filed before this date or time.
        required: false
        schema:
          type: string
      - name: newest_first
        in: query
        description: Start at the newest, and go back.
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          format: int32
          default: 100
          maximum: 1000
          minimum: 1
        example: 10
      responses:
        '200':
          description: A page of requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_RequestRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    post:
      tags:
      - requests
      summary: Ask to stop using an attribute
      description: |-
        If the attribute has a module that will do, and each user's set of attributes has its eraser, the request is active at
        once. Otherwise what is missing is fitted and audited first. Meanwhile, and if that fails, `until_active` decides what is served.
        It replaces the failed requests that it repeats.

        ```sh
        curl -X POST localhost:8080/v1/unlearning-requests -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"attribute":"gender","reason":"objection 2024-117","users":["1"]}'
        ```
      operationId: file_request
      parameters:
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      - name: Idempotency-Key
        in: header
        description: A repeat with this key files nothing, and returns the first request as it is now
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewRequest'
        required: true
      responses:
        '201':
          description: 'With `wait`: it is no longer pending; read `status`'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RequestRecord'
        '202':
          description: It is stored
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RequestRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/unlearning-requests/{id}:
    get:
      tags:
      - requests
      summary: Get a request, with its audit
      description: |-
        ```sh
        curl localhost:8080/v1/unlearning-requests/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_request
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '200':
          description: The request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RequestRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    delete:
      tags:
      - requests
      summary: Withdraw a request
      description: |-
        It has taken effect on every replica when the answer arrives. A request in training is
        cancelled. Repeating the call changes nothing. A user who keeps two attributes or more may need an eraser that was never
        fitted, and gets that of a larger set meanwhile; `wait` holds the answer back until those are served.

        ```sh
        curl -X DELETE localhost:8080/v1/unlearning-requests/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: withdraw_request
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '200':
          description: The withdrawn request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RequestRecord'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/unlearning-requests/{id}/users:
    get:
      tags:
      - requests
      summary: List the users on a request
      description: |-
        Those who were taken off or deleted are left out. A request for everyone has none.

        ```sh
        curl localhost:8080/v1/unlearning-requests/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10/users -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: list_users
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      responses:
        '200':
          description: All of them, on one page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_ListedObjector'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/unlearning-requests/{id}/users/{user}:
    delete:
      tags:
      - requests
      summary: Take one user off a request
      description: |-
        A request that is left with no user is withdrawn. Repeating the call changes nothing. `wait` is as for a withdrawal.

        ```sh
        curl -X DELETE localhost:8080/v1/unlearning-requests/0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10/users/1 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: remove_user
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
        example: 0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10
      - name: user
        in: path
        required: true
        schema:
          type: string
        example: '1'
      - name: wait
        in: query
        description: Wait up to this many seconds for the work to finish.
        required: false
        schema:
          type: number
          format: double
          maximum: 3600
          minimum: 0
      responses:
        '200':
          description: The request as it is now
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UserRemoved'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/user-lookups:
    post:
      tags:
      - requests
      summary: Ask which of these ids are not known
      description: |-
        It stores nothing.

        ```sh
        curl -X POST localhost:8080/v1/user-lookups -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"users":["1","1.0"]}'
        ```
      operationId: look_up_users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UserLookup'
        required: true
      responses:
        '200':
          description: The ids
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UnknownUsers'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/users:
    post:
      tags:
      - data
      summary: Set many users' labels
      description: |-
        Each is as in `PUT /v1/users/{id}/attributes`. A call takes effect whole or not at all.

        ```sh
        curl -X POST localhost:8080/v1/users -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"users":[{"attributes":{"gender":"f"},"user_id":"1"}]}'
        ```
      operationId: put_users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LabelledUsers'
        required: true
      responses:
        '200':
          description: They are stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UsersStored'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - data
      - named_key:
        - admin
  /v1/users/{id}:
    get:
      tags:
      - people
      summary: Ask what applies to a user now
      description: |-
        It shows no label and no history. The user need not be known.

        ```sh
        curl localhost:8080/v1/users/1 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_user
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      responses:
        '200':
          description: What is erased for them, their other ids, and their deletions
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Standing'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    delete:
      tags:
      - people
      summary: Delete a user
      description: |-
        All their ids, labels and interactions go, and no import or rollback brings them back. Repeating the
        call changes nothing, and gives the same receipt.

        ```sh
        curl -X DELETE localhost:8080/v1/users/4000 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: delete_user
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '4000'
      responses:
        '200':
          description: The user is gone
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UserDeleted'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/users/{id}/attributes:
    put:
      tags:
      - data
      summary: Set a user's labels
      description: |-
        Attributes that are not named stay as they are. Labels affect later fits only. An `officer` may only clear labels.

        ```sh
        curl -X PUT localhost:8080/v1/users/1/attributes -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: set_labels
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewLabels'
        required: true
      responses:
        '200':
          description: They are stored
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LabelsSet'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - data
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/users/{id}/disclosure:
    post:
      tags:
      - people
      summary: Get all that is held about a person
      description: |-
        It is the one way to see a label, and is logged. Besides `admin`, it is open to keys with `may_disclose`.

        ```sh
        curl -X POST localhost:8080/v1/users/1/disclosure -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: disclose
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      - name: format
        in: query
        description: By default JSON, or HTML if `Accept` starts with `text/html`.
        required: false
        schema:
          type: string
          enum:
          - json
          - html
      responses:
        '200':
          description: Their data
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Disclosure'
            text/html:
              schema:
                type: string
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - admin
  /v1/users/{id}/embedding:
    get:
      tags:
      - serving
      summary: Get a user's vector, as served
      description: |-
        ```sh
        curl localhost:8080/v1/users/1/embedding -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_embedding
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      responses:
        '200':
          description: The vector
          headers:
            Recuse-Revision:
              schema:
                type: integer
                format: int64
              description: The revision that the answer was made from
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Embedding'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - read_key: []
      - named_key:
        - read
      - named_key:
        - erase
      - named_key:
        - admin
  /v1/users/{id}/ids/{other}:
    delete:
      tags:
      - people
      summary: Undo a merge
      description: |-
        The other id becomes a person again, with its own events and the ids that were merged into it. Every request that
        covered the two goes on covering both.

        ```sh
        curl -X DELETE localhost:8080/v1/users/1/ids/visitor-7 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: undo_merge
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      - name: other
        in: path
        required: true
        schema:
          type: string
        example: visitor-7
      responses:
        '200':
          description: What applies to the user now
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Standing'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/users/{id}/interactions/{item}:
    delete:
      tags:
      - data
      summary: Delete an interaction
      description: |-
        All the person's events on the item go, and it can be listed for them again.
        No import brings them back, and only a later event counts.

        ```sh
        curl -X DELETE localhost:8080/v1/users/1/interactions/7 -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: delete_interaction
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      - name: item
        in: path
        required: true
        schema:
          type: string
        example: '7'
      responses:
        '200':
          description: It is gone
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InteractionDeleted'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/users/{id}/merge:
    post:
      tags:
      - data
      summary: Merge a visitor into a user
      description: |-
        From now on both ids are one person, with one history, and a request that lists either covers both. Neither needs to
        be known. A visitor who belongs to another user is refused with `already_merged`.

        ```sh
        curl -X POST localhost:8080/v1/users/1/merge -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"from":"visitor-7"}'
        ```
      operationId: merge_visitor
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Visitor'
        required: true
      responses:
        '200':
          description: They are one person now
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Merged'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - data
      - named_key:
        - admin
  /v1/users/{id}/profiling:
    get:
      tags:
      - requests
      summary: Ask whether a user is profiled
      description: |-
        ```sh
        curl localhost:8080/v1/users/1/profiling -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_profiling
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      responses:
        '200':
          description: The switch
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profiling'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - auditor
      - named_key:
        - officer
      - named_key:
        - admin
    put:
      tags:
      - requests
      summary: Switch profiling off or on for a user
      description: |-
        While it is off they get the popular list, the same as all such users, and no vector. It has taken effect on every
        replica when the answer arrives, and is recorded as a request for the attribute `*`. The user need not be known yet.

        ```sh
        curl -X PUT localhost:8080/v1/users/1/profiling -H "Authorization: Bearer $RECUSE_KEY" \
          -H 'Content-Type: application/json' -d '{"enabled":false,"reason":"objection 2024-118"}'
        ```
      operationId: put_profiling
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProfilingSwitch'
        required: true
      responses:
        '200':
          description: The switch as it is now
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProfilingSwitched'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - named_key:
        - officer
      - named_key:
        - admin
  /v1/users/{id}/recommendations:
    get:
      tags:
      - serving
      summary: Get a user's top items
      description: |-
        The user's vector first passes through every module that covers them. A user without a vector, known or not, gets the popular list.

        ```sh
        curl localhost:8080/v1/users/1/recommendations -H "Authorization: Bearer $RECUSE_KEY"
        ```
      operationId: get_recommendations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
        example: '1'
      - name: user_id
        in: query
        description: |-
          On the popular and the similar list: leaves out what this user has seen or disliked. For the role `read`, and a key
          with `max_depth`, it leaves nothing out.
        required: false
        schema:
          type: string
      - name: preview
        in: query
        description: 'An attribute: the list as it would be if its current module covered this user too. It needs the role `admin`.'
        required: false
        schema:
          type: string
      - name: k
        in: query
        description: How many items.
        required: false
        schema:
          type: integer
          format: int32
          default: 10
          maximum: 10000
          minimum: 1
      - name: offset
        in: query
        description: Skips this many. If anything changes between two pages they can overlap, which `cursor` prevents.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 9999
          minimum: 0
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: exclude
        in: query
        description: Leaves these items out. In a query, repeat it, or separate the ids by commas.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
      - name: allow
        in: query
        description: Lists only these items. An empty list allows nothing.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
      - name: category
        in: query
        description: Lists only items in one of these categories, in any letter case, or below one in a path such as `Clothing > Hats`.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: where
        in: query
        description: Conditions on the items, such as `in_stock=true`, `size=S,M`, `released<=now` or `category!=Horror`. All must hold.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: pin
        in: query
        description: Puts these items first, in this order, if they pass the other filters.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ItemId'
          maxItems: 100
      - name: max_per_category
        in: query
        description: At most this many items of one category, over all the pages of the list. Pinned items count, and always stay.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 1
      - name: days
        in: query
        description: The popular list counts only the day of the newest interaction, and this many before it.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 1
      - name: at
        in: query
        description: |-
          The time of the visit: `now`, an RFC 3339 time or a Unix time. The list then blends in the trend, as suits a return
          or a session. Without it, the list continues the last visit. It tells when that was, so it is closed to the role `read`.
        required: false
        schema:
          type: string
        example: now
      - name: include_seen
        in: query
        description: Also lists what the user has seen. For the role `read`, lists always do.
        required: false
        schema:
          type: boolean
      - name: calibrate
        in: query
        description: Re-ranks the best 100 towards the popularity of the user's own items; for a covered user, of everyone's.
        required: false
        schema:
          type: number
          format: double
          maximum: 1
          minimum: 0
      - name: explain
        in: query
        description: Adds `because` to each item. It shows the user's history, so it needs the role `admin`.
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: The list
          headers:
            Recuse-Revision:
              schema:
                type: integer
                format: int64
              description: The revision that the answer was made from
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendations'
        4XX:
          description: Refused; `code` and `detail` say why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: The database or the service failed
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - admin_key: []
      - serve_key: []
      - read_key: []
      - named_key:
        - read
      - named_key:
        - serve
      - named_key:
        - erase
      - named_key:
        - admin
components:
  schemas:
    AccessKey:
      allOf:
      - $ref: '#/components/schemas/Grant'
      - type: object
        required:
        - name
        - created_at
        - created_by
        properties:
          name:
            $ref: '#/components/schemas/Name'
          created_at:
            type: string
            format: date-time
          created_by:
            $ref: '#/components/schemas/Actor'
          revoked_at:
            type:
            - string
            - 'null'
            format: date-time
    Accuracy:
      type: object
      required:
      - hr_at_5
      - ndcg_at_5
      - hr_at_10
      - ndcg_at_10
      properties:
        hr_at_5:
          type: number
          format: double
        ndcg_at_5:
          type: number
          format: double
        hr_at_10:
          type: number
          format: double
        ndcg_at_10:
          type: number
          format: double
    Actor:
      type: string
      description: 'Who acted: `key:` and its name, `admin_key:` and four digits of the key''s SHA-256, `no_key`, `command_line`, or `service`.'
    Ask:
      allOf:
      - $ref: '#/components/schemas/Choice'
      - type: object
        required:
        - attribute
        - limits
        properties:
          attribute:
            $ref: '#/components/schemas/AttributeName'
            description: '`*` for a request that switches profiling off.'
          limits:
            $ref: '#/components/schemas/Limits'
          until_active:
            oneOf:
            - $ref: '#/components/schemas/Fallback'
            - type: 'null'
          reason:
            type:
            - string
            - 'null'
      description: What the caller asked for, apart from whom it covers.
    Attacker:
      type: string
      enum:
      - linear
      - quadratic
      - mlp
      - kernel
      - uncovered_users
      - module_holder
      - trees
      - taught
      - taught_holder
      - list_items
      - list_profile
      - list_scores
      - list_taught
      - long_list_items
      - long_list_profile
      - long_list_taught
      - probe_items
      - probe_profile
      - probe_teacher
      - folded_in_linear
      - folded_in_kernel
      - folded_in_taught
      - repeated_linear
      - repeated_kernel
      - repeated_taught
      - repeated_holder
      - repeated_series
      - repeated_list_taught
    AttackerResult:
      type: object
      required:
      - name
      - sees
      - before
      - after
      properties:
        name:
          $ref: '#/components/schemas/Attacker'
        sees:
          $ref: '#/components/schemas/Sees'
        before:
          $ref: '#/components/schemas/Success'
        after:
          $ref: '#/components/schemas/Success'
    AttributeName:
      type: string
      description: An attribute's name. Letter case and surrounding spaces do not matter.
    AttributeRecord:
      allOf:
      - $ref: '#/components/schemas/Census'
      - type: object
        required:
        - name
        properties:
          name:
            $ref: '#/components/schemas/AttributeName'
    Audit:
      type: object
      description: |-
        What attackers learn, and what users lose, on users whose vectors and labels the fit never saw.
        An AUC of 0.5 is chance. A null figure has its reason in `unmeasured`.
      required:
      - summary
      - ndcg_kept_by_class
      - in_sample
      - impact
      - verdict
      - verdict_reason
      - attackers
      - samples
      - unmeasured
      - warnings
      properties:
        summary:
          type: array
          items:
            type: string
          description: 'Three sentences: what changed in what people are shown, what an attacker can still tell, and what it cost.'
        exposure_gap_before:
          type:
          - number
          - 'null'
          format: double
          description: The share of top-10 places that would have to move for a class to see the same items as the rest.
        exposure_gap_after:
          type:
          - number
          - 'null'
          format: double
        exposure_gap_by_chance:
          type:
          - number
          - 'null'
          format: double
          description: The same with shuffled labels.
        exposure:
          oneOf:
          - $ref: '#/components/schemas/Exposure'
          - type: 'null'
        attack_auc_before:
          type:
          - number
          - 'null'
          format: double
          description: The strongest attacker on vectors, without the erasure.
        attack_auc_after:
          type:
          - number
          - 'null'
          format: double
          description: The strongest attacker on vectors, with the erasure.
        attack_auc_by_chance:
          type:
          - number
          - 'null'
          format: double
          description: What the strongest attacker on shuffled labels exceeds once in a hundred times.
        list_auc_before:
          type:
          - number
          - 'null'
          format: double
          description: The strongest attacker who sees only top-10 lists and their scores, without the erasure.
        list_auc_after:
          type:
          - number
          - 'null'
          format: double
        list_auc_by_chance:
          type:
          - number
          - 'null'
          format: double
        long_list_auc_before:
          type:
          - number
          - 'null'
          format: double
          description: The same for top-100 lists.
        long_list_auc_after:
          type:
          - number
          - 'null'
          format: double
        long_list_auc_by_chance:
          type:
          - number
          - 'null'
          format: double
        probe_auc_before:
          type:
          - number
          - 'null'
          format: double
          description: 'The same for the gaps in the whole catalogue: what a key that sees the history can learn. No erasure changes it.'
        probe_auc_after:
          type:
          - number
          - 'null'
          format: double
        probe_auc_by_chance:
          type:
          - number
          - 'null'
          format: double
        folded_in_auc_before:
          type:
          - number
          - 'null'
          format: double
          description: The same for vectors that are made from a history, as for a new user or a session.
        folded_in_auc_after:
          type:
          - number
          - 'null'
          format: double
        folded_in_auc_by_chance:
          type:
          - number
          - 'null'
          format: double
        repeated_auc_before:
          type:
          - number
          - 'null'
          format: double
          description: The same for 16 vectors of one user at different times.
        repeated_auc_after:
          type:
          - number
          - 'null'
          format: double
        repeated_auc_by_chance:
          type:
          - number
          - 'null'
          format: double
        repeated_list_auc_before:
          type:
          - number
          - 'null'
          format: double
          description: The same for 16 top 10s of one user.
        repeated_list_auc_after:
          type:
          - number
          - 'null'
          format: double
        repeated_list_auc_by_chance:
          type:
          - number
          - 'null'
          format: double
        worst_channel:
          oneOf:
          - $ref: '#/components/schemas/Sees'
            description: The channel with the highest AUC after the erasure, apart from the probe.
          - type: 'null'
        ndcg_before:
          type:
          - number
          - 'null'
          format: double
          description: NDCG@10 on interactions that the model was not trained on, unless `in_sample`.
        ndcg_after:
          type:
          - number
          - 'null'
          format: double
        ndcg_kept:
          oneOf:
          - $ref: '#/components/schemas/Estimate'
            description: '`ndcg_after / ndcg_before`.'
          - type: 'null'
        ndcg_kept_by_class:
          type: array
          items:
            $ref: '#/components/schemas/ClassCost'
        top10_overlap:
          type:
          - number
          - 'null'
          format: double
          description: The share of a user's top 10 that stays in it.
        in_sample:
          type: boolean
          description: The NDCG and recall figures rest on interactions that the model may have been trained on.
        impact:
          $ref: '#/components/schemas/Impact'
        verdict:
          $ref: '#/components/schemas/Verdict'
        verdict_reason:
          type: string
        attackers:
          type: array
          items:
            $ref: '#/components/schemas/AttackerResult'
        samples:
          $ref: '#/components/schemas/Samples'
        unmeasured:
          type: object
          description: For each null figure, why it could not be measured.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        warnings:
          type: array
          items:
            type: string
    AuditRecord:
      type: object
      description: One attribute's audit on the data of a later day.
      required:
      - number
      - attribute
      - model_version
      - module_versions
      - revision
      - audit
      - created_at
      properties:
        number:
          type: integer
          format: int64
        attribute:
          $ref: '#/components/schemas/AttributeName'
        model_version:
          type: integer
          format: int64
        module_versions:
          type: array
          items:
            type: integer
            format: int64
          description: The modules that were applied together.
        revision:
          type: integer
          format: int64
          description: The revision whose data was audited.
        audit:
          $ref: '#/components/schemas/Audit'
        created_at:
          type: string
          format: date-time
    Base64Vector:
      type: string
      description: The bytes of little-endian float32 values, in base64 with padding.
    BlendWeights:
      type: object
      description: An item's score is the sum of these weights, each times its term.
      required:
      - model
      - four_days
      - thirty_days
      - all_time
      - new_item
      properties:
        model:
          type: number
          format: float
          description: On the model's score, less its mean over the items.
        four_days:
          type: number
          format: float
          description: On the logarithm of the item's users, who count half after four days.
        thirty_days:
          type: number
          format: float
          description: The same with thirty days.
        all_time:
          type: number
          format: float
          description: On the logarithm of all its users.
        new_item:
          type: number
          format: float
          description: On 1 for an item that the model was not trained on.
    BulkStored:
      type: object
      description: What a bulk call did.
      required:
      - accepted
      - new
      properties:
        accepted:
          type: integer
          description: All that were sent.
          minimum: 0
        new:
          type: integer
          description: Those of them that were not known before.
          minimum: 0
    CallerRecord:
      allOf:
      - $ref: '#/components/schemas/Grant'
      - type: object
        required:
        - actor
        - is_demo
        properties:
          actor:
            $ref: '#/components/schemas/Actor'
          is_demo:
            type: boolean
            description: Whether this is `recuse demo` on a scratch database, which is deleted when it stops.
    Candidate:
      type: string
      description: The kinds of eraser that `pau` chooses between, simplest first.
      enum:
      - leace
      - subspace
      - network
    Census:
      type: object
      description: 'What may be shown of an attribute''s labels: rounded counts, and no rare class by name.'
      required:
      - classes
      properties:
        classes:
          type: array
          items:
            $ref: '#/components/schemas/ClassCount'
          description: Empty while the attribute cannot be unlearned.
        obstacle:
          oneOf:
          - $ref: '#/components/schemas/Error'
            description: Why the attribute cannot be unlearned yet, or if it is in force, what is wrong with it.
          - type: 'null'
    ChangeKind:
      type: string
      enum:
      - removed
      - refiled
      - added
    Choice:
      type: object
      description: What a caller asked for. Whatever they left out, any module satisfies.
      required:
      - params
      properties:
        method:
          oneOf:
          - $ref: '#/components/schemas/Method'
            description: Null if the caller left it open.
          - type: 'null'
        params:
          $ref: '#/components/schemas/Params'
    ClassCost:
      type: object
      description: What an erasure costs the members of one class.
      required:
      - class
      properties:
        class:
          type: string
        ndcg_kept:
          oneOf:
          - $ref: '#/components/schemas/Estimate'
            description: Null where the model finds too few of their withheld items.
          - type: 'null'
    ClassCount:
      type: object
      required:
      - name
      - users
      properties:
        name:
          type: string
        users:
          type: integer
          description: Rounded to tens, as of the last import, fit or large change of the labels.
          minimum: 0
    Code:
      type: string
      description: What went wrong, in a form that programs can rely on.
      enum:
      - invalid_json
      - invalid_field
      - invalid_parameter
      - invalid_file
      - unauthorized
      - forbidden
      - not_found
      - method_not_allowed
      - request_timeout
      - payload_too_large
      - unsupported_media_type
      - unknown_attribute
      - too_few_labels
      - needs_bins
      - too_many_attributes
      - too_few_interactions
      - idempotency_mismatch
      - no_model
      - no_vector
      - erasure_pending
      - profiling_disabled
      - would_remove_most
      - source_changed
      - unknown_ids
      - name_taken
      - already_merged
      - too_many_ids
      - user_deleted
      - module_conflict
      - model_in_use
      - rollout_under_way
      - wrong_model
      - wrong_scope
      - limit_not_met
      - training_failed
      - cancelled
      - corrupt
      - overloaded
      - unavailable
      - internal
    Comparison:
      allOf:
      - $ref: '#/components/schemas/Impact'
      - type: object
        required:
        - before
        - after
        properties:
          before:
            $ref: '#/components/schemas/ModelRecord'
          after:
            $ref: '#/components/schemas/ModelRecord'
    CreatedKey:
      allOf:
      - $ref: '#/components/schemas/AccessKey'
      - type: object
        required:
        - key
        properties:
          key:
            type: string
            description: It is not stored, and never shown again.
    Days:
      type: number
      format: double
      description: From 0 to a century. It need not be whole.
    DeletionReceipt:
      type: object
      required:
      - receipt
      - deleted_at
      - deleted_by
      - models_holding
      - old_models
      - status
      - next_steps
      properties:
        receipt:
          type: string
          format: uuid
        deleted_at:
          type: string
          format: date-time
        deleted_by:
          $ref: '#/components/schemas/Actor'
        models_holding:
          type: array
          items:
            type: integer
            format: int64
          description: The stored model versions that were trained while the person was there, or have a module that was.
        old_models:
          type: array
          items:
            type: integer
            format: int64
          description: Those of them that are not served, which `DELETE /v1/deletions/{receipt}/models` deletes.
        status:
          $ref: '#/components/schemas/DeletionStatus'
        next_steps:
          type: array
          items:
            type: string
          description: What must happen for it to be complete.
        id_kept_until:
          type:
          - string
          - 'null'
          format: date-time
          description: Set while the id is kept, so that the next export can tell another index to drop it.
    DeletionStatus:
      type: string
      description: '`complete` once no model holds the person, stored or being built. It never goes back.'
      enum:
      - pending
      - complete
    Dimensions:
      type: integer
      format: int32
      description: How many values a vector has, from 2 to 1,024.
      minimum: 0
    DisclosedInteraction:
      type: object
      required:
      - item_id
      - timestamp
      - liked
      properties:
        item_id:
          $ref: '#/components/schemas/ItemId'
        title:
          type:
          - string
          - 'null'
        event:
          oneOf:
          - $ref: '#/components/schemas/EventName'
          - type: 'null'
        timestamp:
          type: string
          format: date-time
        rating:
          type:
          - number
          - 'null'
          format: float
        liked:
          type: boolean
          description: False for a dislike, and for a rating under `min_rating`.
    DisclosedVector:
      type: object
      required:
      - model_version
      - values
      properties:
        model_version:
          type: integer
          format: int64
        values:
          type: array
          items:
            type: number
            format: float
    Disclosure:
      allOf:
      - $ref: '#/components/schemas/Standing'
      - type: object
        required:
        - generated_at
        - attributes
        - interactions
        - requests
        - vectors
        properties:
          generated_at:
            type: string
            format: date-time
          attributes:
            type: object
            description: The person's labels.
            additionalProperties:
              type: string
            propertyNames:
              type: string
              description: An attribute's name. Letter case and surrounding spaces do not matter.
          interactions:
            type: array
            items:
              $ref: '#/components/schemas/DisclosedInteraction'
            description: Every event under any of their ids, oldest first.
          requests:
            type: array
            items:
              $ref: '#/components/schemas/RequestHistory'
            description: Those that list the person or cover everyone. They name nobody else.
          vectors:
            type: array
            items:
              $ref: '#/components/schemas/DisclosedVector'
            description: As the models store them, before any erasure. A model that follows the history stores none.
    Embedding:
      type: object
      required:
      - user_id
      - vector
      - erased
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
        vector:
          type: array
          items:
            type: number
            format: float
          description: The vector as served, after every module that covers the user.
        model_version:
          type:
          - integer
          - 'null'
          format: int64
        erased:
          type: array
          items:
            $ref: '#/components/schemas/Erased'
    Epsilon:
      type: number
      format: double
      description: A privacy budget, from 0.001 to 100. The lower it is, the more noise.
    EraseBody:
      type: object
      required:
      - model_version
      - rows
      properties:
        model_version:
          type: integer
          format: int64
          description: The model that made the vectors. It must be the active one.
        rows:
          type: array
          items:
            $ref: '#/components/schemas/EraseRow'
          maxItems: 10000
          minItems: 1
      additionalProperties: false
      examples:
      - model_version: 1
        rows:
        - user_id: '1'
          vector:
          - 0.3
          - -1.2
    EraseRow:
      type: object
      required:
      - vector
      properties:
        user_id:
          oneOf:
          - $ref: '#/components/schemas/UserId'
            description: Without it, only the requests for everyone apply.
          - type: 'null'
        vector:
          $ref: '#/components/schemas/Vector'
      additionalProperties: false
    Erased:
      type: object
      description: A module that an answer went through.
      required:
      - attribute
      - module_version
      properties:
        attribute:
          $ref: '#/components/schemas/AttributeName'
        module_version:
          type: integer
          format: int64
    ErasedRow:
      type: object
      required:
      - erased
      properties:
        user_id:
          oneOf:
          - $ref: '#/components/schemas/UserId'
          - type: 'null'
        vector:
          oneOf:
          - $ref: '#/components/schemas/Vector'
            description: 'In the form that it was sent in. Null while the user must get the popular list: do not use yours then.'
          - type: 'null'
        erased:
          type: array
          items:
            $ref: '#/components/schemas/Erased'
    ErasedRows:
      type: object
      required:
      - model_version
      - results
      properties:
        model_version:
          type: integer
          format: int64
        results:
          type: array
          items:
            $ref: '#/components/schemas/ErasedRow'
          description: One for each row, in their order. All are from the same revision.
    Error:
      type: object
      description: Why something was refused or failed. It never holds a user's attribute value.
      required:
      - code
      - detail
      properties:
        code:
          $ref: '#/components/schemas/Code'
        detail:
          type: string
          description: Names the cause and, where there are any, the valid choices.
    Estimate:
      type: object
      description: A figure and its 95% interval, from resampling the users.
      required:
      - value
      - low
      - high
      properties:
        value:
          type: number
          format: double
        low:
          type: number
          format: double
        high:
          type: number
          format: double
    Event:
      allOf:
      - $ref: '#/components/schemas/Subject'
      - type: object
        required:
        - number
        - revision
        - at
        - actor
        - kind
        properties:
          number:
            type: integer
            format: int64
          revision:
            type: integer
            format: int64
            description: Events of one revision took effect together.
          at:
            type: string
            format: date-time
          actor:
            $ref: '#/components/schemas/Actor'
          kind:
            $ref: '#/components/schemas/EventKind'
    EventKind:
      type: string
      enum:
      - data_imported
      - interactions_added
      - interaction_deleted
      - labels_edited
      - item_edited
      - user_deleted
      - user_disclosed
      - users_merged
      - merge_undone
      - reason_removed
      - interactions_expired
      - vectors_exported
      - eraser_exported
      - model_stored
      - model_deleted
      - model_activated
      - module_activated
      - module_stored
      - eraser_stored
      - audit_stored
      - request_received
      - request_activated
      - request_failed
      - request_withdrawn
      - user_removed_from_request
      - user_kept_on_request
      - objections_synced
      - rollout_started
      - rollout_ended
      - job_failed
      - key_created
      - key_revoked
      - settings_changed
    EventName:
      type: string
      description: Up to 64 characters. Letter case does not matter.
    EventResult:
      type: object
      required:
      - control
      - treated
      properties:
        event:
          oneOf:
          - $ref: '#/components/schemas/EventName'
            description: Null for all kinds together.
          - type: 'null'
        control:
          type: number
          format: double
          description: Events for each person, adjusted for how active the arm's people were before the start.
        treated:
          type: number
          format: double
        lift:
          oneOf:
          - $ref: '#/components/schemas/Estimate'
            description: |-
              `treated / control - 1`, with a 95% interval that holds however often it is read. Null until ten people of each
              arm have such an event.
          - type: 'null'
    EventRule:
      type: object
      description: How one kind of event counts. Of two rules, the greater is the stronger.
      properties:
        weight:
          type: number
          format: float
          description: In training and in the user's vector. With 0 it does not count.
          default: 1.0
          maximum: 100
          minimum: 0
        hides:
          type: boolean
          description: Whether the user's lists leave its item out.
          default: true
      additionalProperties: false
    Exposure:
      type: object
      description: How the classes' top 10s differ. The classes of a number are its thirds.
      required:
      - gap_before
      - gap_after
      - gap_by_chance
      - categories
      - items
      properties:
        gap_before:
          $ref: '#/components/schemas/Estimate'
          description: |-
            The share of top-10 places that would have to move for a class to see the same items as the rest.
            With more than two classes, it is that of the class furthest from the rest.
        gap_after:
          $ref: '#/components/schemas/Estimate'
        gap_by_chance:
          type: number
          format: double
          description: The same with shuffled labels.
        categories:
          type: array
          items:
            $ref: '#/components/schemas/ExposureRow'
          description: The widest gaps first.
        items:
          type: array
          items:
            $ref: '#/components/schemas/ExposureRow'
    ExposureRow:
      type: object
      required:
      - name
      - before
      - after
      - most
      - least
      - gap_before
      - gap_after
      properties:
        name:
          type: string
          description: A category's name, or an item's id.
        title:
          type:
          - string
          - 'null'
        before:
          type: object
          description: For each class, the share of its top-10 places.
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        after:
          type: object
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        most:
          type: string
          description: The classes that saw it most and least before the erasure.
        least:
          type: string
        gap_before:
          $ref: '#/components/schemas/Estimate'
          description: The share of `most` less that of `least`.
        gap_after:
          $ref: '#/components/schemas/Estimate'
    Fallback:
      type: string
      description: What covered users are served while no module is in force for them.
      enum:
      - popular
    FilledPage:
      type: object
      required:
      - rows
      - erased
      properties:
        user_id:
          oneOf:
          - $ref: '#/components/schemas/UserId'
          - type: 'null'
        rows:
          type: array
          items:
            $ref: '#/components/schemas/PageRow'
          description: In the order in which they were asked for. All are from the same revision.
        model_version:
          type:
          - integer
          - 'null'
          format: int64
        erased:
          type: array
          items:
            $ref: '#/components/schemas/Erased'
          description: The modules that the rows' vectors went through. Empty if no row used a vector.
    Grant:
      type: object
      description: What a key may do.
      required:
      - role
      - may_disclose
      properties:
        role:
          $ref: '#/components/schemas/Role'
        max_depth:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        may_disclose:
          type: boolean
          description: Whether it may get all that is held about a person, with their labels. An `admin` always may.
    Health:
      type: object
      required:
      - status
      properties:
        status:
          type: string
    Impact:
      type: object
      description: How top-10 lists changed. An item's popularity is the share of users who have it.
      required:
      - users
      - recall_at_10
      - average_popularity
      - pop_lift
      - pop_lift_low
      - pop_lift_high
      - disparate_impact
      properties:
        users:
          type: integer
          minimum: 0
        impacted_share:
          type:
          - number
          - 'null'
          format: double
          description: The share of users whose top 10 is another set of items.
        jaccard_distance:
          type:
          - number
          - 'null'
          format: double
          description: Between the two sets, averaged over the impacted users.
        recall_at_10:
          $ref: '#/components/schemas/Shift'
        delta_recall:
          type:
          - number
          - 'null'
          format: double
          description: Each impacted user's relative change in recall, averaged over those whose recall was not 0.
        average_popularity:
          $ref: '#/components/schemas/Shift'
          description: The mean popularity of the listed items.
        pop_lift:
          $ref: '#/components/schemas/Shift'
          description: How much more popular the listed items are than the users' own, as a share of the latter.
        pop_lift_low:
          $ref: '#/components/schemas/Shift'
          description: 'For U_low: the fifth of the users with the lowest share of the most popular fifth of the items.'
        pop_lift_high:
          $ref: '#/components/schemas/Shift'
          description: 'For U_high: the fifth with the highest share.'
        disparate_impact:
          $ref: '#/components/schemas/Shift'
          description: '`pop_lift_low - pop_lift_high`. Above 0, users with niche taste get more of the bias.'
    InUse:
      type: object
      required:
      - modules
      - everyone
      - listed_users
      - audits
      properties:
        modules:
          type: array
          items:
            $ref: '#/components/schemas/Erased'
        everyone:
          type: boolean
          description: Whether it applies to every user whom no request lists.
        listed_users:
          type: integer
          description: How many listed users it applies to.
          minimum: 0
        audits:
          type: object
          description: For each attribute, the newest audit of the eraser of this set.
          additionalProperties:
            $ref: '#/components/schemas/Audit'
          propertyNames:
            type: string
            description: An attribute's name. Letter case and surrounding spaces do not matter.
        error:
          oneOf:
          - $ref: '#/components/schemas/Error'
            description: Why `audits` is empty, if it is.
          - type: 'null'
    InteractionDeleted:
      type: object
      required:
      - deleted
      - existed
      properties:
        deleted:
          type: boolean
          description: Always true.
        existed:
          type: boolean
          description: Whether there was one.
    InteractionsAdded:
      type: object
      required:
      - accepted
      properties:
        accepted:
          type: integer
          description: |-
            All but those that are dated before their user's deletion, those with a placeholder such as `undefined` for an
            id, and those of an id that has 1,000,000 events.
          minimum: 0
    Item:
      type: object
      required:
      - item_id
      - categories
      - properties
      - hidden
      properties:
        item_id:
          $ref: '#/components/schemas/ItemId'
        title:
          type:
          - string
          - 'null'
        categories:
          type: array
          items:
            type: string
        properties:
          $ref: '#/components/schemas/Properties'
        hidden:
          type: boolean
          description: A hidden item is in no list.
        vector_model_version:
          type:
          - integer
          - 'null'
          format: int64
          description: 'If it was given a `vector`: the model version that it counts for.'
    ItemEdit:
      type: object
      description: What is left out stays as it is, and null clears it.
      properties:
        item_id:
          oneOf:
          - $ref: '#/components/schemas/ItemId'
            description: Needed in bulk. With an id in the path, it must be that one.
          - type: 'null'
        title:
          type:
          - string
          - 'null'
          maxLength: 2000
        categories:
          type:
          - array
          - 'null'
          items:
            type: string
          maxItems: 100
        properties:
          type:
          - object
          - 'null'
          description: Strings, numbers, booleans and lists of strings, for `where`. Each is read as its property's type. Those that it does not name stay, and null deletes one.
        hidden:
          type: boolean
        vector:
          oneOf:
          - $ref: '#/components/schemas/Vector'
            description: The item is listed by this vector from now on, for as long as the active model is served.
          - type: 'null'
        model_version:
          type:
          - integer
          - 'null'
          format: int64
          description: 'With `vector`: the model that it was made for. It is refused if another is active.'
      additionalProperties: false
      examples:
      - categories:
        - Drama
        hidden: false
        properties:
          in_stock: true
        title: Night Train
    ItemEdits:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/ItemEdit'
          maxItems: 10000
        types:
          type: object
          description: The types of some properties, which otherwise follow from their first values. Stored values are converted.
          additionalProperties:
            $ref: '#/components/schemas/PropertyType'
          propertyNames:
            type: string
      additionalProperties: false
      examples:
      - items:
        - item_id: '1'
          properties:
            in_stock: false
    ItemId:
      type: string
      description: 'An opaque id of 1 to 256 bytes without control characters: `007` is not `7`.'
    ItemPage:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Recommendation'
          description: Best first. Fewer than `k` if there are no more.
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for a page that repeats none of these. Null at the end, or after 10,000 items.
        warnings:
          type: array
          items:
            type: string
          description: It is there if a condition names a category, or a member of a list, that no item has.
    Job:
      type: object
      required:
      - id
      - task
      - status
      - attempts
      - requested_by
      - created_at
      properties:
        id:
          type: string
          format: uuid
        task:
          $ref: '#/components/schemas/Task'
        status:
          $ref: '#/components/schemas/JobStatus'
        model_version:
          type:
          - integer
          - 'null'
          format: int64
          description: The model that it trained, as soon as that is stored.
        module_version:
          type:
          - integer
          - 'null'
          format: int64
          description: The module that it made current.
        audit:
          oneOf:
          - $ref: '#/components/schemas/Audit'
            description: The audit of that module, or of the one that missed its limits.
          - type: 'null'
        error:
          oneOf:
          - $ref: '#/components/schemas/Error'
          - type: 'null'
        attempts:
          type: integer
          format: int64
          description: How often a worker has started it.
        requested_by:
          $ref: '#/components/schemas/Actor'
        created_at:
          type: string
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
    JobStatus:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - cancelled
    LabelledUser:
      type: object
      required:
      - user_id
      - attributes
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
        attributes:
          $ref: '#/components/schemas/NewLabels'
      additionalProperties: false
    LabelledUsers:
      type: object
      required:
      - users
      properties:
        users:
          type: array
          items:
            $ref: '#/components/schemas/LabelledUser'
          maxItems: 10000
      additionalProperties: false
      examples:
      - users:
        - attributes:
            gender: f
          user_id: '1'
    LabelsSet:
      type: object
      required:
      - user_id
      - attributes
      - warnings
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
        attributes:
          type: array
          items:
            $ref: '#/components/schemas/AttributeName'
          description: The names that were sent. No route shows a value.
        warnings:
          type: array
          items:
            type: string
          description: A sentence for each attribute in force that has too few labels now.
    LiftAt:
      type: object
      required:
      - days
      properties:
        days:
          type: number
          format: double
          description: Since the start.
        lift:
          oneOf:
          - $ref: '#/components/schemas/Estimate'
          - type: 'null'
    Limits:
      type: object
      description: What a module's audit must show. A limit that is set here also fails if it cannot be measured.
      properties:
        max_attack_auc:
          type:
          - number
          - 'null'
          format: double
          description: The highest acceptable `attack_auc_after`. To meet it, `pau` spends more accuracy, up to `min_ndcg_kept`.
          maximum: 1
          minimum: 0.5
        max_list_auc:
          type:
          - number
          - 'null'
          format: double
          description: The same for `list_auc_after` and `long_list_auc_after`.
          maximum: 1
          minimum: 0.5
        min_ndcg_kept:
          type:
          - number
          - 'null'
          format: double
          description: The lowest acceptable `ndcg_kept`. If unset, a module that is clearly below 0.8 fails.
          maximum: 1
          minimum: 0
      additionalProperties: false
    ListBody:
      type: object
      description: The options of a list, with whom the lists are for.
      properties:
        users:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/UserId'
          description: One list for each, in this order. Send this, `history` or `vector`.
          maxItems: 10000
          minItems: 1
        history:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: The items of a session, oldest first, which are made into a vector. Unknown ones are ignored.
          maxItems: 100000
        vector:
          oneOf:
          - $ref: '#/components/schemas/Vector'
            description: A vector that your own copy of the active model made. It needs the role `erase` or `admin`.
          - type: 'null'
        model_version:
          type:
          - integer
          - 'null'
          format: int64
          description: 'With `vector`: the model that made it.'
        user_id:
          oneOf:
          - $ref: '#/components/schemas/UserId'
            description: 'With `history` or `vector`: whose it is, so that the requests that list them apply, and their seen items are left out.'
          - type: 'null'
        k:
          type:
          - integer
          - 'null'
          format: int32
          description: How many items.
          default: 10
          maximum: 10000
          minimum: 1
        offset:
          type:
          - integer
          - 'null'
          format: int32
          description: Skips this many. If anything changes between two pages they can overlap, which `cursor` prevents.
          maximum: 9999
          minimum: 0
        cursor:
          type:
          - string
          - 'null'
          description: The `next_cursor` of the page before.
        exclude:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: Leaves these items out. In a query, repeat it, or separate the ids by commas.
        allow:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: Lists only these items. An empty list allows nothing.
        category:
          oneOf:
          - $ref: '#/components/schemas/OneOrMore'
            description: Lists only items in one of these categories, in any letter case, or below one in a path such as `Clothing > Hats`.
          - type: 'null'
        where:
          oneOf:
          - $ref: '#/components/schemas/OneOrMore'
            description: Conditions on the items, such as `in_stock=true`, `size=S,M`, `released<=now` or `category!=Horror`. All must hold.
          - type: 'null'
        pin:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: Puts these items first, in this order, if they pass the other filters.
          maxItems: 100
        max_per_category:
          type:
          - integer
          - 'null'
          format: int32
          description: At most this many items of one category, over all the pages of the list. Pinned items count, and always stay.
          minimum: 1
        days:
          type:
          - integer
          - 'null'
          format: int32
          description: The popular list counts only the day of the newest interaction, and this many before it.
          minimum: 1
        at:
          oneOf:
          - $ref: '#/components/schemas/Moment'
            description: |-
              The time of the visit: `now`, an RFC 3339 time or a Unix time. The list then blends in the trend, as suits a return
              or a session. Without it, the list continues the last visit. It tells when that was, so it is closed to the role `read`.
          - type: 'null'
        include_seen:
          type:
          - boolean
          - 'null'
          description: Also lists what the user has seen. For the role `read`, lists always do.
        calibrate:
          type:
          - number
          - 'null'
          format: double
          description: Re-ranks the best 100 towards the popularity of the user's own items; for a covered user, of everyone's.
          maximum: 1
          minimum: 0
        explain:
          type:
          - boolean
          - 'null'
          description: Adds `because` to each item. It shows the user's history, so it needs the role `admin`.
      additionalProperties: false
      examples:
      - exclude:
        - '3'
        k: 5
        users:
        - '1'
        - '2'
    ListSource:
      type: string
      enum:
      - model
      - popular
    ListedObjector:
      allOf:
      - $ref: '#/components/schemas/Receipt'
      - type: object
        required:
        - user_id
        - known
        properties:
          user_id:
            $ref: '#/components/schemas/UserId'
          known:
            type: boolean
            description: Whether anything is stored under this id.
    ManyLists:
      type: object
      required:
      - results
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Recommendations'
          description: One for each user, or one for the session or the vector. All are from the same revision.
    Mechanism:
      type: string
      enum:
      - substitution
      - randomised-response
    Merged:
      type: object
      required:
      - user_id
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
    Method:
      type: string
      enum:
      - pau
      - leace
      - pau-paper
      - dp
    ModelKind:
      type: string
      enum:
      - recency
      - sasrec
      - elsa
      - mf
      - lightgcn
      - ncf
      - dmf
      - enmf
      - multvae
    ModelRecipe:
      type: object
      description: How a model is trained.
      required:
      - seed
      properties:
        model:
          oneOf:
          - $ref: '#/components/schemas/ModelKind'
            description: Null if the training chooses it by the data. The model's record then names it.
          - type: 'null'
        seed:
          type: integer
          format: int64
          description: It has no say in the noise of `privacy`.
          minimum: 0
        privacy:
          oneOf:
          - $ref: '#/components/schemas/Privacy'
          - type: 'null'
        dimensions:
          type:
          - integer
          - 'null'
          description: Null if the training chooses them.
          minimum: 0
        max_interactions:
          type:
          - integer
          - 'null'
          format: int32
          description: Null for the default.
          minimum: 0
    ModelRecord:
      allOf:
      - $ref: '#/components/schemas/TrainingReport'
      - type: object
        required:
        - version
        - model
        - active
        - checksum
        - created_at
        properties:
          version:
            type: integer
            format: int64
          model:
            type: string
            description: Its kind, or `imported`.
          seed:
            type:
            - integer
            - 'null'
            format: int64
            minimum: 0
          privacy:
            oneOf:
            - $ref: '#/components/schemas/PrivacyRecord'
              description: Set if it was trained on randomised feedback.
            - type: 'null'
          active:
            type: boolean
            description: Whether it is the one being served.
          checksum:
            type: string
            description: SHA-256 of the stored weights.
          created_at:
            type: string
            format: date-time
          deleted_at:
            type:
            - string
            - 'null'
            format: date-time
            description: Only the report shows deleted models.
    ModuleRecord:
      allOf:
      - $ref: '#/components/schemas/Recipe'
      - type: object
        required:
        - version
        - attribute
        - model_version
        - current
        - in_force
        - audit
        - training_seconds
        - checksum
        - created_at
        properties:
          version:
            type: integer
            format: int64
          attribute:
            $ref: '#/components/schemas/AttributeName'
          model_version:
            type: integer
            format: int64
            description: The only model that it erases anything from.
          current:
            type: boolean
            description: Whether requests for its attribute use it.
          in_force:
            type: boolean
            description: Whether it is current and a request is active.
          audit:
            $ref: '#/components/schemas/Audit'
          training_seconds:
            type: number
            format: double
            description: The time that the fit took, without the audit.
          checksum:
            type: string
            description: SHA-256 of the stored weights.
          created_at:
            type: string
            format: date-time
    Moment:
      oneOf:
      - type: string
      - type: number
        format: double
      description: An RFC 3339 time, or a Unix time in seconds or milliseconds.
    Name:
      type: string
      description: Up to 64 characters, with a letter or a digit.
    NewInteraction:
      type: object
      required:
      - user_id
      - item_id
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
        item_id:
          $ref: '#/components/schemas/ItemId'
        event:
          oneOf:
          - $ref: '#/components/schemas/EventName'
            description: Its kind, such as `view`. The setting `events` says how each kind counts.
          - type: 'null'
        timestamp:
          oneOf:
          - $ref: '#/components/schemas/Moment'
            description: The default is now. A time in the future is taken as now.
          - type: 'null'
        liked:
          type:
          - boolean
          - 'null'
          description: False keeps the item out of the user's lists without making it a positive. True by default.
        rating:
          type:
          - number
          - 'null'
          format: float
          description: 'Under the setting `min_rating`, it counts as `"liked": false`.'
      additionalProperties: false
    NewInteractions:
      type: object
      required:
      - interactions
      properties:
        interactions:
          type: array
          items:
            $ref: '#/components/schemas/NewInteraction'
          maxItems: 100000
          minItems: 1
      additionalProperties: false
      examples:
      - interactions:
        - item_id: '7'
          timestamp: 2024-01-31T09:30:00Z
          user_id: '1'
    NewKey:
      type: object
      required:
      - name
      - role
      properties:
        name:
          $ref: '#/components/schemas/Name'
        role:
          $ref: '#/components/schemas/Role'
        max_depth:
          type:
          - integer
          - 'null'
          format: int32
          description: It gets no item further down a list, has no filter but `exclude`, and cannot post interactions.
          minimum: 1
        may_disclose:
          type: boolean
          description: It may get all that is held about a person, with their labels.
      additionalProperties: false
      examples:
      - max_depth: 20
        name: shop-frontend
        role: serve
    NewLabels:
      type: object
      description: For each attribute a string, a number, a boolean, or null to delete the label.
    NewModel:
      type: object
      properties:
        model:
          oneOf:
          - $ref: '#/components/schemas/ModelKind'
            description: By default `recency` or `elsa`, by the data, or with `dp_epsilon`, `mf`.
          - type: 'null'
        dimensions:
          oneOf:
          - $ref: '#/components/schemas/Dimensions'
          - type: 'null'
        max_interactions:
          type:
          - integer
          - 'null'
          format: int32
          description: A model that follows the history is trained on a sample of users with this many interactions; 10,000,000 by default.
          minimum: 1
        seed:
          type:
          - integer
          - 'null'
          format: int64
          minimum: 0
        dp_epsilon:
          oneOf:
          - $ref: '#/components/schemas/Epsilon'
            description: Trains on randomised feedback.
          - type: 'null'
        dp_mechanism:
          oneOf:
          - $ref: '#/components/schemas/Mechanism'
          - type: 'null'
        activate:
          type:
          - boolean
          - 'null'
          description: Whether to serve it; true by default.
      additionalProperties: false
      examples:
      - activate: false
        model: mf
        seed: 1
    NewModule:
      type: object
      required:
      - attribute
      properties:
        attribute:
          $ref: '#/components/schemas/AttributeName'
        method:
          oneOf:
          - $ref: '#/components/schemas/Method'
          - type: 'null'
        params:
          oneOf:
          - $ref: '#/components/schemas/Params'
          - type: 'null'
        limits:
          oneOf:
          - $ref: '#/components/schemas/Limits'
          - type: 'null'
      additionalProperties: false
      examples:
      - attribute: gender
        method: pau
        params:
          strength: 2
    NewRequest:
      type: object
      required:
      - attribute
      properties:
        attribute:
          $ref: '#/components/schemas/AttributeName'
        users:
          type: array
          items:
            $ref: '#/components/schemas/UserId'
          description: Leave it out to cover everyone. The users need not be known yet, nor have a label.
          maxItems: 100000
          minItems: 1
        method:
          oneOf:
          - $ref: '#/components/schemas/Method'
          - type: 'null'
        params:
          oneOf:
          - $ref: '#/components/schemas/Params'
          - type: 'null'
        limits:
          oneOf:
          - $ref: '#/components/schemas/Limits'
          - type: 'null'
        until_active:
          oneOf:
          - $ref: '#/components/schemas/UntilActive'
            description: '`popular` by default for listed users, and `unchanged` for everyone.'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Kept for the report.
          maxLength: 2000
        replaces:
          type:
          - string
          - 'null'
          format: uuid
          description: A failed request for this attribute, which is withdrawn as this one is filed, whomever it lists.
      additionalProperties: false
      examples:
      - attribute: gender
        reason: objection 2024-117
        users:
        - '1'
    NewRollout:
      type: object
      required:
      - share
      properties:
        share:
          $ref: '#/components/schemas/Share'
          description: 'Of the people who are treated: over 0 and under 1.'
        model_version:
          type:
          - integer
          - 'null'
          format: int64
          description: The stored model that they get. Send this or `erase`.
        erase:
          oneOf:
          - $ref: '#/components/schemas/AttributeName'
            description: The attribute that is erased for them, by its current module if it has one.
          - type: 'null'
      additionalProperties: false
      examples:
      - erase: gender
        share: 0.1
    ObjectionChange:
      allOf:
      - $ref: '#/components/schemas/Receipt'
      - type: object
        required:
        - attribute
        - change
        - stays_covered
        - known
        properties:
          user_id:
            oneOf:
            - $ref: '#/components/schemas/UserId'
              description: Null for a user who was deleted.
            - type: 'null'
          attribute:
            $ref: '#/components/schemas/AttributeName'
          change:
            $ref: '#/components/schemas/ChangeKind'
          stays_covered:
            type: boolean
            description: True if it is removed, and another request goes on protecting that person.
          known:
            type: boolean
            description: Whether anything is stored under this id.
    ObjectionList:
      type: object
      required:
      - objections
      properties:
        objections:
          type: array
          items:
            $ref: '#/components/schemas/ObjectionRow'
          maxItems: 1000000
        dry_run:
          type: boolean
          description: Only counts what it would do.
        force:
          type: boolean
          description: Also takes a list that removes most of the source's objections, or whose ids look damaged.
        if_version:
          type:
          - integer
          - 'null'
          format: int64
          description: The `version` of a dry run. The list is refused if the source has changed since.
      additionalProperties: false
      examples:
      - dry_run: true
        objections:
        - attribute: gender
          received_at: 2024-01-31
          reference: '117'
          user_id: '1'
    ObjectionRow:
      type: object
      required:
      - user_id
      - attribute
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
        attribute:
          $ref: '#/components/schemas/AttributeName'
        received_at:
          oneOf:
          - $ref: '#/components/schemas/Moment'
          - type: 'null'
        reference:
          type:
          - string
          - 'null'
          description: What the objection is called in your own records.
          maxLength: 256
      additionalProperties: false
    OneOrMore:
      oneOf:
      - type: string
      - type: array
        items:
          type: string
    PageBody:
      type: object
      required:
      - rows
      properties:
        user_id:
          oneOf:
          - $ref: '#/components/schemas/UserId'
            description: Without it, the page is a newcomer's.
          - type: 'null'
        at:
          oneOf:
          - $ref: '#/components/schemas/Moment'
            description: The time of the visit, for the rows that name none. It is `now` by default, for the keys that may use `at`.
          - type: 'null'
        rows:
          type: array
          items:
            $ref: '#/components/schemas/RowBody'
          maxItems: 50
          minItems: 1
      additionalProperties: false
      examples:
      - rows:
        - kind: for_you
          max_per_category: 4
          name: For you
        - kind: trending
          name: Trending
        user_id: '1'
    PageRow:
      allOf:
      - $ref: '#/components/schemas/ItemPage'
      - type: object
        required:
        - source
        properties:
          name:
            type:
            - string
            - 'null'
          source:
            $ref: '#/components/schemas/ListSource'
          because:
            oneOf:
            - $ref: '#/components/schemas/ItemId'
              description: 'For the kind `because`: the user''s item that the row is like.'
            - type: 'null'
          because_title:
            type:
            - string
            - 'null'
          error:
            oneOf:
            - $ref: '#/components/schemas/Error'
              description: Why the row could not be made, as for an unknown `item_id`. It is then empty.
            - type: 'null'
    Page_AccessKey:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Grant'
            - type: object
              required:
              - name
              - created_at
              - created_by
              properties:
                name:
                  $ref: '#/components/schemas/Name'
                created_at:
                  type: string
                  format: date-time
                created_by:
                  $ref: '#/components/schemas/Actor'
                revoked_at:
                  type:
                  - string
                  - 'null'
                  format: date-time
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_AttributeRecord:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Census'
            - type: object
              required:
              - name
              properties:
                name:
                  $ref: '#/components/schemas/AttributeName'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_AuditRecord:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            description: One attribute's audit on the data of a later day.
            required:
            - number
            - attribute
            - model_version
            - module_versions
            - revision
            - audit
            - created_at
            properties:
              number:
                type: integer
                format: int64
              attribute:
                $ref: '#/components/schemas/AttributeName'
              model_version:
                type: integer
                format: int64
              module_versions:
                type: array
                items:
                  type: integer
                  format: int64
                description: The modules that were applied together.
              revision:
                type: integer
                format: int64
                description: The revision whose data was audited.
              audit:
                $ref: '#/components/schemas/Audit'
              created_at:
                type: string
                format: date-time
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_DeletionReceipt:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - receipt
            - deleted_at
            - deleted_by
            - models_holding
            - old_models
            - status
            - next_steps
            properties:
              receipt:
                type: string
                format: uuid
              deleted_at:
                type: string
                format: date-time
              deleted_by:
                $ref: '#/components/schemas/Actor'
              models_holding:
                type: array
                items:
                  type: integer
                  format: int64
                description: The stored model versions that were trained while the person was there, or have a module that was.
              old_models:
                type: array
                items:
                  type: integer
                  format: int64
                description: Those of them that are not served, which `DELETE /v1/deletions/{receipt}/models` deletes.
              status:
                $ref: '#/components/schemas/DeletionStatus'
              next_steps:
                type: array
                items:
                  type: string
                description: What must happen for it to be complete.
              id_kept_until:
                type:
                - string
                - 'null'
                format: date-time
                description: Set while the id is kept, so that the next export can tell another index to drop it.
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_Event:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Subject'
            - type: object
              required:
              - number
              - revision
              - at
              - actor
              - kind
              properties:
                number:
                  type: integer
                  format: int64
                revision:
                  type: integer
                  format: int64
                  description: Events of one revision took effect together.
                at:
                  type: string
                  format: date-time
                actor:
                  $ref: '#/components/schemas/Actor'
                kind:
                  $ref: '#/components/schemas/EventKind'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_Item:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - item_id
            - categories
            - properties
            - hidden
            properties:
              item_id:
                $ref: '#/components/schemas/ItemId'
              title:
                type:
                - string
                - 'null'
              categories:
                type: array
                items:
                  type: string
              properties:
                $ref: '#/components/schemas/Properties'
              hidden:
                type: boolean
                description: A hidden item is in no list.
              vector_model_version:
                type:
                - integer
                - 'null'
                format: int64
                description: 'If it was given a `vector`: the model version that it counts for.'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_Job:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - task
            - status
            - attempts
            - requested_by
            - created_at
            properties:
              id:
                type: string
                format: uuid
              task:
                $ref: '#/components/schemas/Task'
              status:
                $ref: '#/components/schemas/JobStatus'
              model_version:
                type:
                - integer
                - 'null'
                format: int64
                description: The model that it trained, as soon as that is stored.
              module_version:
                type:
                - integer
                - 'null'
                format: int64
                description: The module that it made current.
              audit:
                oneOf:
                - $ref: '#/components/schemas/Audit'
                  description: The audit of that module, or of the one that missed its limits.
                - type: 'null'
              error:
                oneOf:
                - $ref: '#/components/schemas/Error'
                - type: 'null'
              attempts:
                type: integer
                format: int64
                description: How often a worker has started it.
              requested_by:
                $ref: '#/components/schemas/Actor'
              created_at:
                type: string
                format: date-time
              finished_at:
                type:
                - string
                - 'null'
                format: date-time
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_ListedObjector:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Receipt'
            - type: object
              required:
              - user_id
              - known
              properties:
                user_id:
                  $ref: '#/components/schemas/UserId'
                known:
                  type: boolean
                  description: Whether anything is stored under this id.
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_ModelRecord:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/TrainingReport'
            - type: object
              required:
              - version
              - model
              - active
              - checksum
              - created_at
              properties:
                version:
                  type: integer
                  format: int64
                model:
                  type: string
                  description: Its kind, or `imported`.
                seed:
                  type:
                  - integer
                  - 'null'
                  format: int64
                  minimum: 0
                privacy:
                  oneOf:
                  - $ref: '#/components/schemas/PrivacyRecord'
                    description: Set if it was trained on randomised feedback.
                  - type: 'null'
                active:
                  type: boolean
                  description: Whether it is the one being served.
                checksum:
                  type: string
                  description: SHA-256 of the stored weights.
                created_at:
                  type: string
                  format: date-time
                deleted_at:
                  type:
                  - string
                  - 'null'
                  format: date-time
                  description: Only the report shows deleted models.
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_ModuleRecord:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Recipe'
            - type: object
              required:
              - version
              - attribute
              - model_version
              - current
              - in_force
              - audit
              - training_seconds
              - checksum
              - created_at
              properties:
                version:
                  type: integer
                  format: int64
                attribute:
                  $ref: '#/components/schemas/AttributeName'
                model_version:
                  type: integer
                  format: int64
                  description: The only model that it erases anything from.
                current:
                  type: boolean
                  description: Whether requests for its attribute use it.
                in_force:
                  type: boolean
                  description: Whether it is current and a request is active.
                audit:
                  $ref: '#/components/schemas/Audit'
                training_seconds:
                  type: number
                  format: double
                  description: The time that the fit took, without the audit.
                checksum:
                  type: string
                  description: SHA-256 of the stored weights.
                created_at:
                  type: string
                  format: date-time
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_RequestRecord:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Request'
            - type: object
              required:
              - unknown_users
              - deleted_users
              - warnings
              properties:
                users:
                  type:
                  - array
                  - 'null'
                  items:
                    $ref: '#/components/schemas/UserId'
                  description: The users on it, without those taken off or deleted; null if its scope is `everyone`.
                unknown_users:
                  type: integer
                  description: How many of `users` are not stored. They are covered if they come.
                  minimum: 0
                deleted_users:
                  type: integer
                  description: How many more users are on it, whose ids went with their deletion.
                  minimum: 0
                user_removed:
                  oneOf:
                  - $ref: '#/components/schemas/Removal'
                    description: 'With `with_removals`: set if that user was taken off it.'
                  - type: 'null'
                audit:
                  oneOf:
                  - $ref: '#/components/schemas/Audit'
                    description: The audit of its module, or of the module that missed its limits.
                  - type: 'null'
                warnings:
                  type: array
                  items:
                    type: string
                  description: What its owner must know while it is active, such as a limit that a set of attributes misses, or too few labels.
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_Rollout:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            required:
            - id
            - share
            - control_model_version
            - status
            - requested_by
            - created_at
            properties:
              id:
                type: string
                format: uuid
              share:
                $ref: '#/components/schemas/Share'
              model_version:
                type:
                - integer
                - 'null'
                format: int64
              erase:
                oneOf:
                - $ref: '#/components/schemas/AttributeName'
                - type: 'null'
              control_model_version:
                type: integer
                format: int64
                description: The model that the other people get.
              status:
                $ref: '#/components/schemas/RolloutStatus'
              error:
                oneOf:
                - $ref: '#/components/schemas/Error'
                  description: Why it failed.
                - type: 'null'
              ending:
                oneOf:
                - $ref: '#/components/schemas/RolloutEnding'
                - type: 'null'
              requested_by:
                $ref: '#/components/schemas/Actor'
              created_at:
                type: string
                format: date-time
              started_at:
                type:
                - string
                - 'null'
                format: date-time
              ended_at:
                type:
                - string
                - 'null'
                format: date-time
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Page_SourceRecord:
      type: object
      description: A part of a listing, oldest first unless `newest_first` was asked for.
      required:
      - items
      properties:
        items:
          type: array
          items:
            type: object
            description: A source that has been synced.
            required:
            - name
            - objections
            properties:
              name:
                $ref: '#/components/schemas/Name'
              objections:
                type: integer
                format: int64
                description: How many it has now.
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next part; null at the end.
    Params:
      type: object
      description: A method's settings. What is left out gets the method's default.
      properties:
        strength:
          type:
          - number
          - 'null'
          format: double
          description: 'The budget: 1 spends up to about 13% of NDCG, and 3 about 20%.'
          maximum: 100
          minimum: 0.01
        rate_weight:
          type:
          - number
          - 'null'
          format: double
          description: A factor on the term that holds the classes' means and covariances together.
          maximum: 100
          minimum: 0
        lambda:
          type:
          - number
          - 'null'
          format: double
          description: The weight of the paper's compactness term.
          maximum: 100
          minimum: 0
        flood_level:
          type:
          - number
          - 'null'
          format: double
          description: The paper's flood level b itself, for `pau-paper`.
          maximum: 1000
          minimum: 0
        epsilon:
          type:
          - number
          - 'null'
          format: double
          description: The privacy budget of `dp`.
          maximum: 10000
          minimum: 0.01
        delta:
          type:
          - number
          - 'null'
          format: double
          maximum: 0.1
          minimum: 1e-12
        steps:
          type:
          - integer
          - 'null'
          format: int32
          description: For `pau`, it also rules the projections out, so that the network is what is fitted.
          maximum: 10000
          minimum: 1
        learning_rate:
          type:
          - number
          - 'null'
          format: double
          maximum: 10
          minimum: 1e-6
        seed:
          type:
          - integer
          - 'null'
          format: int32
          maximum: 1000000000
          minimum: 0
      additionalProperties: false
    PeopleInArms:
      type: object
      required:
      - control
      - treated
      properties:
        control:
          type: integer
          minimum: 0
        treated:
          type: integer
          minimum: 0
    Period:
      type: object
      required:
      - from
      - module_version
      - model_version
      properties:
        from:
          type: string
          format: date-time
        until:
          type:
          - string
          - 'null'
          format: date-time
          description: Null while the period lasts.
        module_version:
          type: integer
          format: int64
        model_version:
          type: integer
          format: int64
    Privacy:
      type: object
      required:
      - mechanism
      - epsilon
      properties:
        mechanism:
          $ref: '#/components/schemas/Mechanism'
        epsilon:
          $ref: '#/components/schemas/Epsilon'
    PrivacyRecord:
      allOf:
      - $ref: '#/components/schemas/Privacy'
      - type: object
        required:
        - guarantee
        properties:
          guarantee:
            type: string
            description: What the mechanism guarantees, in words.
    Problem:
      allOf:
      - $ref: '#/components/schemas/Error'
      - type: object
        required:
        - type
        - title
        - status
        properties:
          type:
            type: string
            description: Always `about:blank`; `code` tells problems apart.
          title:
            type: string
          status:
            type: integer
            format: int32
            minimum: 0
      description: An RFC 9457 problem document.
    Profiling:
      type: object
      required:
      - user_id
      - enabled
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
        enabled:
          type: boolean
        request:
          oneOf:
          - $ref: '#/components/schemas/Request'
            description: 'While it is off: the record of that.'
          - type: 'null'
    ProfilingSwitch:
      type: object
      required:
      - enabled
      properties:
        enabled:
          type: boolean
        reason:
          type:
          - string
          - 'null'
          description: Kept for the report, when it is switched off.
          maxLength: 2000
      additionalProperties: false
      examples:
      - enabled: false
        reason: objection 2024-118
    ProfilingSwitched:
      allOf:
      - $ref: '#/components/schemas/Profiling'
      - type: object
        required:
        - warnings
        properties:
          warnings:
            type: array
            items:
              type: string
            description: A sentence for each attribute in force that has too few labels now. No fit uses those of a user whose profiling is off.
    Properties:
      type: object
      description: An item's properties by name. It is a sorted list, which takes a third of a map's memory.
      additionalProperties:
        $ref: '#/components/schemas/Property'
      propertyNames:
        type: string
    Property:
      oneOf:
      - type: boolean
      - type: number
        format: double
      - type: string
      - type: array
        items:
          type: string
      description: A date is a text in ISO 8601.
    PropertyType:
      type: string
      description: '`whole` becomes `number` by itself when a fraction comes. A `date` may have a time, and a `list` is of texts.'
      enum:
      - text
      - whole
      - number
      - boolean
      - date
      - list
    Receipt:
      type: object
      description: When an objection reached the organisation, and what it is called there.
      properties:
        received_at:
          type:
          - string
          - 'null'
          format: date-time
          description: When the objection was received, if a sync said so.
        reference:
          type:
          - string
          - 'null'
    Recipe:
      type: object
      description: A method with all of its settings.
      required:
      - method
      - params
      - tuned
      properties:
        method:
          $ref: '#/components/schemas/Method'
        params:
          $ref: '#/components/schemas/Params'
        chosen:
          oneOf:
          - $ref: '#/components/schemas/Candidate'
            description: What a `pau` fit chose. Null for the other methods, and for a module of a release that had only the network.
          - type: 'null'
        tuned:
          type: boolean
          description: Whether the fit departed from the default strength's budget, because that left too much of the attribute.
    Recommendation:
      type: object
      required:
      - item_id
      - score
      properties:
        item_id:
          $ref: '#/components/schemas/ItemId'
        score:
          type: number
          format: float
        title:
          type:
          - string
          - 'null'
        because:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: 'With `explain`: up to three of the user''s items that count most for this one, the strongest first.'
    Recommendations:
      allOf:
      - $ref: '#/components/schemas/ItemPage'
      - type: object
        required:
        - source
        - erased
        properties:
          user_id:
            oneOf:
            - $ref: '#/components/schemas/UserId'
              description: Null for an anonymous session.
            - type: 'null'
          source:
            $ref: '#/components/schemas/ListSource'
          model_version:
            type:
            - integer
            - 'null'
            format: int64
            description: The active model, if there is one, or that of the user's arm of a rollout.
          erased:
            type: array
            items:
              $ref: '#/components/schemas/Erased'
            description: Empty for the popular list, which uses no vector.
    Removal:
      type: object
      description: When and by whom a user was taken off a request.
      required:
      - revision
      - at
      - by
      properties:
        revision:
          type: integer
          format: int64
        at:
          type: string
          format: date-time
        by:
          $ref: '#/components/schemas/Actor'
    Report:
      type: object
      required:
      - generated_at
      - revision
      - deletions
      - combinations
      - audits
      - requests
      - modules
      - models
      - exports
      - log_head
      - log_chained_since
      - inconsistencies
      - caveats
      properties:
        generated_at:
          type: string
          format: date-time
        revision:
          type: integer
          format: int64
          description: Everything here is as of this revision.
        user_id:
          oneOf:
          - $ref: '#/components/schemas/UserId'
            description: Set if the report is about one user. It names no other.
          - type: 'null'
        user_known:
          type:
          - boolean
          - 'null'
          description: 'For one user: false if there is no such user, and the rest is what would apply if the id came.'
        deletions:
          type: array
          items:
            $ref: '#/components/schemas/DeletionReceipt'
          description: 'For one user: the receipts of their deletions.'
        model_version:
          type:
          - integer
          - 'null'
          format: int64
          description: The active model.
        combinations:
          type: array
          items:
            $ref: '#/components/schemas/InUse'
          description: Each set of attributes that is erased for someone now, audited as a whole.
        audits:
          type: array
          items:
            $ref: '#/components/schemas/AuditRecord'
          description: The recent repeated audits of the report's modules, newest first. `GET /v1/audits` has all.
        requests:
          type: array
          items:
            $ref: '#/components/schemas/RequestHistory'
        modules:
          type: array
          items:
            $ref: '#/components/schemas/ModuleRecord'
          description: Every module that was in force for one of the requests.
        models:
          type: array
          items:
            $ref: '#/components/schemas/ModelRecord'
          description: Those modules' models, and the active one.
        exports:
          type: array
          items:
            $ref: '#/components/schemas/Event'
          description: 'Of vectors and of erasers: an erasure reaches another index only with the next one.'
        log_head:
          type: string
          description: The hash of the newest event, for `recuse verify --head`.
        log_chained_since:
          type: string
          format: date-time
          description: A change to the log before this time would not show.
        inconsistencies:
          type: array
          items:
            type: string
          description: Where its requests do not agree with the log. If there are any, do not rely on it.
        caveats:
          type: array
          items:
            type: string
          description: What erasure does not do.
    Request:
      allOf:
      - $ref: '#/components/schemas/Ask'
      - type: object
        required:
        - id
        - scope
        - status
        - requested_by
        - created_at
        properties:
          id:
            type: string
            format: uuid
          scope:
            $ref: '#/components/schemas/Scope'
          source:
            oneOf:
            - $ref: '#/components/schemas/Name'
              description: Set if a sync filed it.
            - type: 'null'
          status:
            $ref: '#/components/schemas/Status'
          module_version:
            type:
            - integer
            - 'null'
            format: int64
            description: The module in force for it; after a withdrawal, the last one that was.
          error:
            oneOf:
            - $ref: '#/components/schemas/Error'
            - type: 'null'
          requested_by:
            $ref: '#/components/schemas/Actor'
          created_at:
            type: string
            format: date-time
          activated_at:
            type:
            - string
            - 'null'
            format: date-time
          withdrawn_by:
            oneOf:
            - $ref: '#/components/schemas/Actor'
            - type: 'null'
          withdrawn_at:
            type:
            - string
            - 'null'
            format: date-time
          activated_revision:
            type:
            - integer
            - 'null'
            format: int64
          withdrawn_revision:
            type:
            - integer
            - 'null'
            format: int64
    RequestHistory:
      allOf:
      - $ref: '#/components/schemas/Request'
      - $ref: '#/components/schemas/Receipt'
        description: 'In a report about one user: when their objection was received, and its reference.'
      - type: object
        required:
        - periods
        - warnings
        properties:
          user_removed:
            oneOf:
            - $ref: '#/components/schemas/Removal'
              description: Set if the report's user was taken off this request. For them it is withdrawn then, and its status says so.
            - type: 'null'
          periods:
            type: array
            items:
              $ref: '#/components/schemas/Period'
            description: When the request was in force; in a report about one user, for that user.
          popular_list:
            oneOf:
            - $ref: '#/components/schemas/Span'
              description: 'With `until_active`: when the request called for the popular list, unless another had a module in force.'
            - type: 'null'
          warnings:
            type: array
            items:
              type: string
            description: What its owner must know while it is active, such as a limit that a set of attributes misses, or too few labels.
    RequestRecord:
      allOf:
      - $ref: '#/components/schemas/Request'
      - type: object
        required:
        - unknown_users
        - deleted_users
        - warnings
        properties:
          users:
            type:
            - array
            - 'null'
            items:
              $ref: '#/components/schemas/UserId'
            description: The users on it, without those taken off or deleted; null if its scope is `everyone`.
          unknown_users:
            type: integer
            description: How many of `users` are not stored. They are covered if they come.
            minimum: 0
          deleted_users:
            type: integer
            description: How many more users are on it, whose ids went with their deletion.
            minimum: 0
          user_removed:
            oneOf:
            - $ref: '#/components/schemas/Removal'
              description: 'With `with_removals`: set if that user was taken off it.'
            - type: 'null'
          audit:
            oneOf:
            - $ref: '#/components/schemas/Audit'
              description: The audit of its module, or of the module that missed its limits.
            - type: 'null'
          warnings:
            type: array
            items:
              type: string
            description: What its owner must know while it is active, such as a limit that a set of attributes misses, or too few labels.
    Retraining:
      type: object
      required:
      - state
      - detail
      properties:
        state:
          type: string
          description: '`on`, `off`, `paused` after a rollback, or `not_applicable` for a model that was imported or has differential privacy.'
        detail:
          type: string
        not_before:
          type:
          - string
          - 'null'
          format: date-time
    Role:
      type: string
      description: |-
        `read` gets vectors, and lists that tell nothing of a history. `serve` gets lists without seen items, and posts
        interactions; `erase` also gets and erases vectors. `data` writes items, labels and interactions.
        `auditor` reads the evidence; `officer` also files and
        withdraws objections, and deletes users. `admin` does everything.
      enum:
      - read
      - serve
      - erase
      - data
      - officer
      - auditor
      - admin
    Rollout:
      type: object
      required:
      - id
      - share
      - control_model_version
      - status
      - requested_by
      - created_at
      properties:
        id:
          type: string
          format: uuid
        share:
          $ref: '#/components/schemas/Share'
        model_version:
          type:
          - integer
          - 'null'
          format: int64
        erase:
          oneOf:
          - $ref: '#/components/schemas/AttributeName'
          - type: 'null'
        control_model_version:
          type: integer
          format: int64
          description: The model that the other people get.
        status:
          $ref: '#/components/schemas/RolloutStatus'
        error:
          oneOf:
          - $ref: '#/components/schemas/Error'
            description: Why it failed.
          - type: 'null'
        ending:
          oneOf:
          - $ref: '#/components/schemas/RolloutEnding'
          - type: 'null'
        requested_by:
          $ref: '#/components/schemas/Actor'
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        ended_at:
          type:
          - string
          - 'null'
          format: date-time
    RolloutEnding:
      type: string
      description: What ended a rollout.
      enum:
      - stopped
      - adopted
      - overtaken
    RolloutResults:
      allOf:
      - $ref: '#/components/schemas/Rollout'
      - type: object
        required:
        - results
        - over_time
        - warnings
        properties:
          summary:
            type:
            - string
            - 'null'
            description: The result for all kinds of event together, as one sentence. Null unless it has run.
          people:
            oneOf:
            - $ref: '#/components/schemas/PeopleInArms'
              description: How many were compared.
            - type: 'null'
          results:
            type: array
            items:
              $ref: '#/components/schemas/EventResult'
            description: For all kinds of event together, and then for the 20 commonest. Dislikes do not count.
          over_time:
            type: array
            items:
              $ref: '#/components/schemas/LiftAt'
            description: The lift for all kinds together, as it stood at 30 evenly spaced times.
          warnings:
            type: array
            items:
              type: string
    RolloutStatus:
      type: string
      enum:
      - preparing
      - running
      - ended
      - failed
    RowBody:
      type: object
      description: One row of a page, with the options of any list.
      required:
      - kind
      properties:
        name:
          type:
          - string
          - 'null'
          description: It comes back with the row.
        kind:
          $ref: '#/components/schemas/RowKind'
        item_id:
          oneOf:
          - $ref: '#/components/schemas/ItemId'
            description: 'For the kind `similar`: the item that the row is like.'
          - type: 'null'
        k:
          type:
          - integer
          - 'null'
          format: int32
          description: How many items.
          default: 10
          maximum: 10000
          minimum: 1
        offset:
          type:
          - integer
          - 'null'
          format: int32
          description: Skips this many. If anything changes between two pages they can overlap, which `cursor` prevents.
          maximum: 9999
          minimum: 0
        cursor:
          type:
          - string
          - 'null'
          description: The `next_cursor` of the page before.
        exclude:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: Leaves these items out. In a query, repeat it, or separate the ids by commas.
        allow:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: Lists only these items. An empty list allows nothing.
        category:
          oneOf:
          - $ref: '#/components/schemas/OneOrMore'
            description: Lists only items in one of these categories, in any letter case, or below one in a path such as `Clothing > Hats`.
          - type: 'null'
        where:
          oneOf:
          - $ref: '#/components/schemas/OneOrMore'
            description: Conditions on the items, such as `in_stock=true`, `size=S,M`, `released<=now` or `category!=Horror`. All must hold.
          - type: 'null'
        pin:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ItemId'
          description: Puts these items first, in this order, if they pass the other filters.
          maxItems: 100
        max_per_category:
          type:
          - integer
          - 'null'
          format: int32
          description: At most this many items of one category, over all the pages of the list. Pinned items count, and always stay.
          minimum: 1
        days:
          type:
          - integer
          - 'null'
          format: int32
          description: The popular list counts only the day of the newest interaction, and this many before it.
          minimum: 1
        at:
          oneOf:
          - $ref: '#/components/schemas/Moment'
            description: |-
              The time of the visit: `now`, an RFC 3339 time or a Unix time. The list then blends in the trend, as suits a return
              or a session. Without it, the list continues the last visit. It tells when that was, so it is closed to the role `read`.
          - type: 'null'
        include_seen:
          type:
          - boolean
          - 'null'
          description: Also lists what the user has seen. For the role `read`, lists always do.
        calibrate:
          type:
          - number
          - 'null'
          format: double
          description: Re-ranks the best 100 towards the popularity of the user's own items; for a covered user, of everyone's.
          maximum: 1
          minimum: 0
        explain:
          type:
          - boolean
          - 'null'
          description: Adds `because` to each item. It shows the user's history, so it needs the role `admin`.
      additionalProperties: false
    RowKind:
      type: string
      description: |-
        `for_you` is the user's list, and `trending` a newcomer's. `similar` has the items most like `item_id`. `because` is
        like one of the user's newest liked items, and each further such row like the one before that.
      enum:
      - for_you
      - trending
      - similar
      - because
    Samples:
      type: object
      required:
      - classes
      - fit_users
      - fit_labels
      - audit_users
      - audit_labels
      - ranked_users
      properties:
        classes:
          type: integer
          minimum: 0
        fit_users:
          type: integer
          minimum: 0
        fit_labels:
          type: integer
          minimum: 0
        audit_users:
          type: integer
          minimum: 0
        audit_labels:
          type: integer
          description: The audit users that the attackers were scored on.
          minimum: 0
        ranked_users:
          type: integer
          description: The audit users that NDCG was measured on.
          minimum: 0
    Scope:
      type: string
      description: '`everyone` includes users who come later.'
      enum:
      - everyone
      - users
    Sees:
      type: string
      enum:
      - vectors
      - lists
      - long_lists
      - probe
      - folded_in
      - repeated
      - repeated_lists
    Settings:
      type: object
      required:
      - exclude_objectors_labels
      - retraining
      - events
      - warnings
      properties:
        exclude_objectors_labels:
          type: boolean
          description: Later fits and audits leave out the labels of the users whom a request lists for that attribute, or whose profiling is off.
        retrain_after_days:
          oneOf:
          - $ref: '#/components/schemas/Days'
            description: The model is trained again this long after the last training, if the data has changed. Null is never.
          - type: 'null'
        retraining:
          $ref: '#/components/schemas/Retraining'
          description: Whether that applies to the active model.
        retention_days:
          oneOf:
          - $ref: '#/components/schemas/Days'
            description: Older interactions are deleted. Null keeps them all.
          - type: 'null'
        events:
          type: object
          description: How each kind of event counts.
          additionalProperties:
            $ref: '#/components/schemas/EventRule'
          propertyNames:
            type: string
            description: Up to 64 characters. Letter case does not matter.
        min_rating:
          type:
          - number
          - 'null'
          format: float
          description: An interaction with a lower `rating` counts as a dislike.
        expiring_interactions:
          type:
          - integer
          - 'null'
          description: 'If the call set `retention_days`: how many interactions that deletes now.'
          minimum: 0
        expiring_histories:
          type:
          - integer
          - 'null'
          description: And how many people it leaves without any.
          minimum: 0
        warnings:
          type: array
          items:
            type: string
          description: What that does to people's lists.
    SettingsEdit:
      type: object
      description: What it leaves out stays as it is.
      properties:
        exclude_objectors_labels:
          type: boolean
        retrain_after_days:
          type:
          - number
          - 'null'
          format: double
          description: Null is never. Setting it also ends the pause after a rollback.
          maximum: 36500
          minimum: 0
        retention_days:
          type:
          - number
          - 'null'
          format: double
          description: 'Null keeps all interactions. Try it with `dry_run` first: what is deleted cannot be brought back.'
          maximum: 36500
          exclusiveMinimum: 0
        events:
          type: object
          description: How each kind of event counts. It replaces all the rules; a kind that it does not name has the weight 1, and hides its item.
          additionalProperties:
            $ref: '#/components/schemas/EventRule'
          propertyNames:
            type: string
        min_rating:
          type:
          - number
          - 'null'
          format: float
          description: An interaction with a lower `rating` counts as a dislike, also one that is stored. With null, any rating is a like.
        retraining:
          type: object
          description: Ignored, so that an answer can be sent back.
        expiring_interactions:
          type:
          - integer
          - 'null'
          format: int64
          description: Ignored too.
          minimum: 0
        expiring_histories:
          type:
          - integer
          - 'null'
          format: int64
          description: Ignored too.
          minimum: 0
        warnings:
          type: array
          items:
            type: string
          description: Ignored too.
      additionalProperties: false
      examples:
      - retrain_after_days: 7
    Share:
      type: number
      format: double
      description: 'The share of the people who are treated: over 0 and under 1, so that both arms have some.'
    Shift:
      type: object
      description: A figure without the change and with it. Null where no user can be measured.
      properties:
        before:
          type:
          - number
          - 'null'
          format: double
        after:
          type:
          - number
          - 'null'
          format: double
        change:
          type:
          - number
          - 'null'
          format: double
          description: '`after - before`.'
        relative_change:
          type:
          - number
          - 'null'
          format: double
          description: '`change` as a share of the size of `before`.'
    SimilarItems:
      allOf:
      - $ref: '#/components/schemas/ItemPage'
      - type: object
        required:
        - item_id
        properties:
          item_id:
            $ref: '#/components/schemas/ItemId'
          model_version:
            type:
            - integer
            - 'null'
            format: int64
    SourceRecord:
      type: object
      description: A source that has been synced.
      required:
      - name
      - objections
      properties:
        name:
          $ref: '#/components/schemas/Name'
        objections:
          type: integer
          format: int64
          description: How many it has now.
    Span:
      type: object
      required:
      - from
      properties:
        from:
          type: string
          format: date-time
        until:
          type:
          - string
          - 'null'
          format: date-time
          description: Null while the span lasts.
    Standing:
      type: object
      required:
      - user_id
      - known
      - other_ids
      - erased
      - deletions
      properties:
        user_id:
          $ref: '#/components/schemas/UserId'
        known:
          type: boolean
          description: Whether anything is stored under any of their ids.
        other_ids:
          type: array
          items:
            $ref: '#/components/schemas/UserId'
          description: The ids that merges have made one person with this one.
        erased:
          type: array
          items:
            $ref: '#/components/schemas/Erased'
          description: The modules that their vector passes through.
        popular_because:
          type:
          - string
          - 'null'
          description: Why a request has them served the popular list, if one does.
        deletions:
          type: array
          items:
            $ref: '#/components/schemas/DeletionReceipt'
    Status:
      type: string
      enum:
      - queued
      - training
      - active
      - failed
      - withdrawn
    Subject:
      type: object
      description: What an event is about.
      properties:
        request_id:
          type:
          - string
          - 'null'
          format: uuid
        attribute:
          oneOf:
          - $ref: '#/components/schemas/AttributeName'
          - type: 'null'
        module_version:
          type:
          - integer
          - 'null'
          format: int64
        model_version:
          type:
          - integer
          - 'null'
          format: int64
        detail:
          type:
          - string
          - 'null'
          description: In words, such as the name of a key or why a job failed. It holds no user id.
    Success:
      type: object
      description: How well one attacker did.
      required:
      - auc
      - balanced_accuracy
      - worst_class
      - worst_class_auc
      properties:
        auc:
          $ref: '#/components/schemas/Estimate'
          description: Each class against the rest, averaged. For a number or a date, how often two users are put in the right order.
        balanced_accuracy:
          $ref: '#/components/schemas/Estimate'
          description: Chance is one over the number of classes.
        worst_class:
          type: string
          description: The class that is told from the rest most easily.
        worst_class_auc:
          $ref: '#/components/schemas/Estimate'
    Synced:
      type: object
      required:
      - added
      - removed
      - unchanged
      - refiled
      - unknown_users
      - unknown_examples
      - needs_force
      - doubts
      - changes
      - version
      - is_new_source
      - failures
      - requests
      - notes
      properties:
        added:
          type: integer
          minimum: 0
        removed:
          type: integer
          minimum: 0
        unchanged:
          type: integer
          minimum: 0
        refiled:
          type: integer
          description: 'Those of the unchanged that moved to a new request: they got another time or reference, or theirs had failed and may now succeed.'
          minimum: 0
        unknown_users:
          type: integer
          description: How many of the list's users are not stored. They are covered if they come.
          minimum: 0
        unknown_examples:
          type: array
          items:
            $ref: '#/components/schemas/UserId'
          description: The first 20 of those.
        needs_force:
          type: boolean
          description: Whether the list is empty, or removes most of the source's objections.
        doubts:
          type: array
          items:
            type: string
          description: Why it does.
        changes:
          type: array
          items:
            $ref: '#/components/schemas/ObjectionChange'
          description: Each objection that it changed, those whose protection ends first.
        version:
          type: integer
          format: int64
          description: The source's version before the sync. Send that of a dry run as `if_version`, to apply exactly what it showed.
        is_new_source:
          type: boolean
          description: Whether the source had never been synced. If it should have been, check its spelling.
        failures:
          type: object
          description: The attributes that cannot be erased now. Their users get the popular list until a later sync can.
          additionalProperties:
            $ref: '#/components/schemas/Error'
          propertyNames:
            type: string
            description: An attribute's name. Letter case and surrounding spaces do not matter.
        requests:
          type: array
          items:
            $ref: '#/components/schemas/Request'
          description: Those that it filed; none in a dry run.
        notes:
          type: array
          items:
            type: string
          description: What there is to tell about how a table was read.
    Tallied:
      type: object
      required:
      - revision
      properties:
        revision:
          type: integer
          format: int64
          description: The revision that has the tally.
    Task:
      oneOf:
      - type: object
        description: Puts the request with the job's id in force.
        required:
        - kind
        properties:
          kind:
            type: string
            enum:
            - unlearn
      - allOf:
        - $ref: '#/components/schemas/Choice'
        - type: object
          required:
          - attribute
          - limits
          properties:
            attribute:
              $ref: '#/components/schemas/AttributeName'
            limits:
              $ref: '#/components/schemas/Limits'
        - type: object
          required:
          - kind
          properties:
            kind:
              type: string
              enum:
              - train_module
      - type: object
        required:
        - version
        - kind
        properties:
          version:
            type: integer
            format: int64
          kind:
            type: string
            enum:
            - activate_module
      - type: object
        required:
        - version
        - kind
        properties:
          version:
            type: integer
            format: int64
          kind:
            type: string
            enum:
            - activate_model
      - allOf:
        - $ref: '#/components/schemas/ModelRecipe'
        - type: object
          required:
          - activate
          properties:
            activate:
              type: boolean
        - type: object
          required:
          - kind
          properties:
            kind:
              type: string
              enum:
              - train_model
      - type: object
        description: The service trains the model `version` again.
        required:
        - version
        - kind
        properties:
          version:
            type: integer
            format: int64
          kind:
            type: string
            enum:
            - retrain
      - type: object
        description: Audits what is in force.
        required:
        - kind
        properties:
          due:
            type:
            - string
            - 'null'
            format: date
            description: 'Set for a weekly one: the day on which it fell due.'
          kind:
            type: string
            enum:
            - audit
      - type: object
        description: The service fits the erasers of sets of attributes that have come into use, as by a withdrawal.
        required:
        - sets
        - kind
        properties:
          sets:
            type: array
            items:
              type: array
              items:
                type: integer
                format: int64
            description: For each set, its modules' versions.
          kind:
            type: string
            enum:
            - fit_sets
      - type: object
        description: Fits the erasers that a rollout lacks, and starts it unless it is running.
        required:
        - rollout
        - kind
        properties:
          rollout:
            type: string
            format: uuid
          kind:
            type: string
            enum:
            - prepare_rollout
    TrainingReport:
      type: object
      description: 'How this very model did on withheld interactions: each audit user''s last one, or for an imported model its holdout.'
      required:
      - test_users
      - in_sample
      - rounds
      - seconds
      - warnings
      - choices
      - visits
      properties:
        accuracy:
          oneOf:
          - $ref: '#/components/schemas/Accuracy'
            description: Null if no user has enough interactions to withhold any.
          - type: 'null'
        most_popular:
          oneOf:
          - $ref: '#/components/schemas/Accuracy'
            description: The same for a list of the most popular items.
          - type: 'null'
        test_users:
          type: integer
          minimum: 0
        in_sample:
          type: boolean
          description: The model may have been trained on the interactions that it was tested on, which flatters it.
        rounds:
          type: integer
          description: 0 for an imported model, as is `seconds`.
          minimum: 0
        seconds:
          type: number
          format: double
        warnings:
          type: array
          items:
            type: string
          description: Such as that it loses to the popular list.
        choices:
          type: array
          items:
            type: string
          description: What the service chose by itself, and why.
        visits:
          type: array
          items:
            $ref: '#/components/schemas/VisitFit'
          description: How the lists for each kind of visit blend in the trend. A kind that is missing gets the model's own list.
    UnknownUsers:
      type: object
      required:
      - unknown
      properties:
        unknown:
          type: array
          items:
            $ref: '#/components/schemas/UserId'
          description: In the order in which they were sent.
    UntilActive:
      type: string
      description: 'What the covered users are served while no module is in force for them: the popular list, or their lists as before.'
      enum:
      - popular
      - unchanged
    UserDeleted:
      allOf:
      - $ref: '#/components/schemas/DeletionReceipt'
      - type: object
        required:
        - deleted
        - warnings
        properties:
          deleted:
            type: boolean
            description: Always true.
          warnings:
            type: array
            items:
              type: string
            description: A sentence for each attribute in force that has too few labels now.
    UserId:
      type: string
      description: 'An opaque id of 1 to 256 bytes without control characters: `007` is not `7`.'
    UserLookup:
      type: object
      required:
      - users
      properties:
        users:
          type: array
          items:
            $ref: '#/components/schemas/UserId'
          maxItems: 100000
      additionalProperties: false
      examples:
      - users:
        - '1'
        - '1.0'
    UserRemoved:
      allOf:
      - $ref: '#/components/schemas/Request'
      - type: object
        required:
        - user_id
        - still_covered_by
        properties:
          user_id:
            $ref: '#/components/schemas/UserId'
          still_covered_by:
            type: array
            items:
              type: string
              format: uuid
            description: The other requests for this attribute that cover the user, or will once they are active.
    UsersStored:
      allOf:
      - $ref: '#/components/schemas/BulkStored'
      - type: object
        required:
        - warnings
        properties:
          warnings:
            type: array
            items:
              type: string
            description: A sentence for each attribute in force that has too few labels now.
    Vector:
      oneOf:
      - type: array
        items:
          type: number
          format: double
      - $ref: '#/components/schemas/Base64Vector'
      description: Finite numbers, each at most 10^12 in size.
    Verdict:
      type: string
      enum:
      - reduced
      - not_reduced
      - inconclusive
    Visit:
      type: string
      enum:
      - first
      - return
      - session
    VisitFit:
      type: object
      description: What a training found for one kind of visit, on events that its model had not seen.
      required:
      - visit
      - weights
      - events
      properties:
        visit:
          $ref: '#/components/schemas/Visit'
        weights:
          $ref: '#/components/schemas/BlendWeights'
        events:
          type: integer
          description: How many events the weights were fitted on. With few, they stay near their defaults.
          minimum: 0
        hit_rate:
          type:
          - number
          - 'null'
          format: double
          description: The share of those events whose item was in the blended top 10. Null without any.
        trending_hit_rate:
          type:
          - number
          - 'null'
          format: double
          description: The same for the ten items with most users, who count half after four days.
    Visitor:
      type: object
      required:
      - from
      properties:
        from:
          $ref: '#/components/schemas/UserId'
          description: The id that they had before they signed in.
      additionalProperties: false
      examples:
      - from: visitor-7
  securitySchemes:
    admin_key:
      type: http
      scheme: bearer
      description: The server's RECUSE_ADMIN_KEY
    named_key:
      type: http
      scheme: bearer
      description: From `recuse keys create`. Each operation lists the roles that open it.
    read_key:
      type: http
      scheme: bearer
      description: The server's RECUSE_READ_KEY
    serve_key:
      type: http
      scheme: bearer
      description: The server's RECUSE_SERVE_KEY
tags:
- name: serving
  description: Lists and vectors
- name: requests
  description: Unlearning requests, objections in step with a list, and the profiling switch
- name: people
  description: What applies to a person, access to their data, and their deletion
- name: data
  description: Interactions, labels and items
- name: versions
  description: Models, modules, rollouts, and the jobs that change them
- name: evidence
  description: Attributes, audits, the event log and the report
- name: keys
  description: Named keys, and who is calling
- name: operations
  description: Probes and metrics, which need no key
