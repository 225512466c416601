// Without `validatorUrl: null` the viewer would send the specification to an outside service.
const viewer = SwaggerUIBundle({
  url: "openapi.yaml",
  dom_id: "#viewer",
  validatorUrl: null,
  deepLinking: true,
  // Colouring an answer of a megabyte takes more memory than a tab has.
  syntaxHighlight: false,
  // "Try it out" goes on with the key that the dashboard was opened with.
  onComplete() {
    const key = sessionStorage.getItem("recuse-key");
    if (key) viewer.preauthorizeApiKey("admin_key", key);
  },
});
