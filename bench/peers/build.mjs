// Builds each peer's page into dist/NAME, separately, so that no chunk is shared.

import { join } from "node:path";
import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { build } from "vite";

for (const name of ["floor", "pi", "aisdk", "pi-ui", "aisdk-ui"]) {
  await build({
    root: join(import.meta.dirname, name),
    base: "./",
    configFile: false,
    logLevel: "error",
    plugins: name === "aisdk-ui" ? [react(), tailwind()] : [],
    build: { outDir: join(import.meta.dirname, "dist", name), emptyOutDir: true, reportCompressedSize: false },
  });
}
