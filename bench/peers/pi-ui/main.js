// pi documents no performance options. Its documented renderer hook gives one-line tool calls,
// like the AI SDK page's, in place of fully highlighted JSON.
import { registerToolRenderer } from "@mariozechner/pi-web-ui";
import { html } from "lit";
import { mount } from "../lib/pi-chat.js";

for (const name of ["search_order", "write_note"]) {
  registerToolRenderer(name, {
    render: (_params, result) => ({ content: html`<div>${name}: ${result ? "done" : "running"}</div>`, isCustom: false }),
  });
}
mount();
