// The floor: the same requests (history included), streams read and thrown away unparsed.
import { MARKER, MAX_STEPS, PROMPT, searchOrder, writeNote } from "./backend.js";

export async function run({ mock, model }) {
  const thought = "word ".repeat(40);
  let history = JSON.stringify({ role: "user", content: PROMPT });
  for (let turn = 0; turn < MAX_STEPS; turn++) {
    const response = await fetch(`${mock}/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: `{"model":"${model}","stream":true,"messages":[${history}]}`,
    });
    if (!response.ok) throw new Error(await response.text());
    for (const reader = response.body.getReader(); !(await reader.read()).done;);
    const name = response.headers.get("x-mock-tool");
    if (!name) return MARKER;

    const id = `call_${turn}`;
    const isNote = name === "write_note";
    const args = isNote ? { text: "x".repeat(200_000 * (model.split("@")[1] ?? 1)) } : { id: `ORD-${turn + 1}` };
    const content = await (isNote ? writeNote : searchOrder)(mock, args);
    const call = { id, type: "function", function: { name, arguments: JSON.stringify(args) } };
    history += `,${JSON.stringify({ role: "assistant", content: thought, tool_calls: [call] })},${JSON.stringify({ role: "tool", tool_call_id: id, content })}`;
  }
  throw new Error("too many steps");
}
