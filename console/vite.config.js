import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

// Vite lists the licences of the code that it bundles, but not those of files that it only copies.
const copiedLicenses = {
  name: "copied-licenses",
  generateBundle() {
    const files = [
      "@fontsource-variable/inter/LICENSE",
      "swagger-ui-dist/LICENSE",
      "swagger-ui-dist/NOTICE",
      "swagger-ui-dist/swagger-ui-bundle.js.LICENSE.txt",
    ];
    const texts = files.map((file) => `## ${file}\n\n${readFileSync(here(`node_modules/${file}`), "utf8")}`);
    this.emitFile({ type: "asset", fileName: "licenses/copied.txt", source: texts.join("\n\n") });
  },
};

export default defineConfig({
  base: "/console/",
  plugins: [react(), copiedLicenses],
  resolve: { alias: { "@": here("src") } },
  build: {
    outDir: here("../gateway/edgewise_gateway/console/built"),
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no font from a data: URL
    reportCompressedSize: false,
    chunkSizeWarningLimit: 700, // in kB
    rolldownOptions: {
      input: [here("index.html"), here("reference.html")],
      checks: { moduleLevelDirective: false }, // libraries have some for other tools
    },
    license: { fileName: "licenses/bundled.txt" },
  },
  server: { proxy: { "^/(?!console/)": process.env.EDGEWISE_URL ?? "http://127.0.0.1:8470" } },
});
