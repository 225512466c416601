// Without `validatorUrl: null` the viewer would send the specification to an outside service.
SwaggerUIBundle({ url: "openapi.yaml", dom_id: "#viewer", validatorUrl: null, deepLinking: true });
