// Stores many conversations in the browser, and times opening History and Health over them.
//   node bench/health.mjs [CONVERSATIONS] [SCREENSHOT.png]

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { mock } from "../tests/support/mock.mjs";
import { folder, loopscope, serve } from "../tests/support/server.mjs";
import { launch } from "./harness/measure.mjs";
import { timed } from "./harness/timed.mjs";

const count = Number(process.argv[2] ?? 1000);
const usage = { prompt_tokens: 900, completion_tokens: 80, prompt_tokens_details: { cached_tokens: 500 } };
const service = await mock({
  replies({ json: { messages } }) {
    const [kind, results] = [messages.find(({ role }) => role === "user").content, messages.filter(({ role }) => role === "tool").length];
    if (kind === "refused" && results === 2) return { status: 400 };
    const name = results === 1 && { broken: "refund", confused: "guess" }[kind];
    return results < 4 ? { calls: [{ name: name || ["search", "track"][results % 2], arguments: { step: results } }], usage } : { text: "Done.", usage };
  },
  routes: { "GET /refund": (_, response) => void response.writeHead(400).end(), "GET /": { note: "It left the depot. ".repeat(10) } },
});
const tools = ["search", "track", "refund"].map((name) => ({ name, parameters: { type: "object" }, http: { method: "GET", url: `${service.url}/${name}` } }));
const agent = { name: "desk", model: { ...service.model, price: { input: 1, output: 5 } }, tools };
const cwd = folder({ agent });
const files = [];
for (const kind of ["fine", "broken", "confused", "refused"]) {
  await loopscope(["run", "agent.yaml", kind, "--json", "--save", kind], { cwd });
  files.push(readFileSync(join(cwd, kind), "utf8").split("\n").filter((line) => !line.startsWith('{"wire"')).join("\n"));
}

const server = await serve({ agents: { agent } });
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 1100 } });
page.setDefaultTimeout(300_000);
await page.goto(`${server.url}/#token=${server.token}`);
await page.getByRole("button", { name: "Health" }).click();
await page.getByText("No runs yet").waitFor();
// Copies of those four, spread over 30 days, in the layout of crates/worker/src/store.rs.
await page.evaluate(async ([originals, copies]) => {
  const opening = indexedDB.open("loopscope");
  await new Promise((opened) => opening.addEventListener("success", opened));
  const transaction = opening.result.transaction(["heads", "entries"], "readwrite");
  for (let copy = 0; copy < copies; copy++) {
    const [id, age] = [`copy-${copy}`, Math.round(Math.sqrt(copy / copies) * 30 * 86_400_000)];
    const text = originals[[1, 1, 2, 3][(copy * copy) % 23] ?? 0].replaceAll(/"at":(\d+)/g, (_, at) => `"at":${at - age}`);
    transaction.objectStore("entries").put(text, [id, 1]);
    transaction.objectStore("heads").put([id, 1, JSON.stringify({ id, title: `Conversation ${copy}`, agent: "desk", at: Date.now() - age }), null], id);
  }
  await new Promise((stored) => transaction.addEventListener("complete", stored));
}, [files, count]);
console.log(`${count} conversations of up to 5 turns, ${Math.round(files[0].length / 1000)} kB each`);

for (let run = 0; run < 3; run++) {
  await page.getByRole("button", { name: "Debug" }).click();
  await page.reload();
  await page.getByText("Send a message, and each step").waitFor();
  await timed(page, "Opening History", () => page.getByRole("button", { name: "History" }).click(), [".item"]);
  await page.keyboard.press("Escape");
  await timed(page, "Opening Health", () => page.getByRole("button", { name: "Health" }).click(), [".health .run"]);
}
if (process.argv[3]) {
  await page.locator(".health .filters").scrollIntoViewIfNeeded();
  await page.screenshot({ path: process.argv[3] });
}
await browser.close();
await server.stop();
service.stop();
