// The page at /docs. Swagger UI comes ready-made, so its files are copied and not bundled again.
import styles from "swagger-ui-dist/swagger-ui.css?url";
import script from "swagger-ui-dist/swagger-ui-bundle.js?url";

declare const SwaggerUIBundle: (options: object) => void;

const show = () =>
  SwaggerUIBundle({
    url: "/openapi.json",
    dom_id: "#root",
    deepLinking: true,
    docExpansion: "none",
    defaultModelsExpandDepth: 0,
    validatorUrl: null,
  });

document.head.append(
  Object.assign(document.createElement("link"), { rel: "stylesheet", href: styles }),
  Object.assign(document.createElement("script"), { src: script, onload: show }),
);
