import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  base: "/console/",
  plugins: [react()],
  resolve: { alias: { "@": here("src") } },
  build: {
    outDir: here("../gateway/edgewise_gateway/console/built"),
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no font from a data: URL
    reportCompressedSize: false,
    rolldownOptions: { input: [here("index.html"), here("reference.html")] },
    license: { fileName: "licenses.txt" },
  },
  server: { proxy: { "^/(?!console/)": process.env.EDGEWISE_URL ?? "http://127.0.0.1:8000" } },
});
