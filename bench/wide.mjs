// Times the debugger's features on large inputs.
//   node bench/wide.mjs [fork,openapi,recorded] [SCALE]

import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { mock } from "../tests/support/mock.mjs";
import { folder, loopscope, serve } from "../tests/support/server.mjs";
import { longRun } from "./harness/long-run.mjs";
import { openPage, timed } from "./harness/timed.mjs";

const scale = Number(process.argv[3] ?? 1);

/** Opens the playground on `agent`. */
async function playground(agent, work) {
  const server = await serve({ agents: { agent } });
  const { page, close } = await openPage(`${server.url}/#token=${server.token}`);
  await page.locator(".welcome h2:not(:empty)").waitFor();
  await work(page, (name) => page.getByRole("button", { name, exact: true }).click());
  await Promise.all([close(), server.stop()]);
}

async function command(name, args, cwd) {
  const start = performance.now();
  const { code, stderr } = await loopscope(args, { cwd });
  if (code === 2) throw new Error(stderr);
  console.log(`${name}: ${Math.round(performance.now() - start)} ms`);
}

/** A run of 2,000 turns, forked in its middle. */
async function fork() {
  const turns = 2000 * scale;
  const { service, agent, file } = await longRun(turns);
  await command(`Replaying ${turns} turns`, ["replay", file]);
  await playground(agent, async (page, click) => {
    await click("History");
    await timed(page, "Importing them", () => page.getByLabel("Import a file").setInputFiles(file), [".node", `Answer ${turns}.`]);
    await click("Let it run");
    await page.getByRole("button", { name: /^Find/ }).click();
    await page.getByRole("searchbox").fill(`order ${turns / 2}.`);
    await page.getByText(`Plan · turn ${turns / 2}`).first().click();
    await page.keyboard.press("Escape");
    await click("Edit and fork");
    await page.locator(".inspector textarea").fill("Be brief.");
    await timed(page, `Forking at turn ${turns / 2}`, () => click("Apply"), [".node", `Answer ${turns + 1}.`]);
    await timed(page, "Comparing the two branches", () => click("Compare"), [".sides.first"]);
  });
  service.stop();
}

/** A document of 1,000 operations, whose schemas refer to each other. */
async function openapi() {
  const count = 500 * scale;
  const each = (write) => Array.from({ length: count }, (_, at) => write(at)).join("");
  const fields = Array.from({ length: 20 }, (_, at) => `        field${at}: {type: string, description: What the field ${at} is for, in a few words}\n`).join("");
  const ref = (at) => `{$ref: "#/components/schemas/Thing${at}"}`;
  const path = (at) => `  /things${at}/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: get${at}, summary: Reads thing ${at}}
    put: {operationId: put${at}, requestBody: {content: {application/json: {schema: ${ref(at)}}}}}\n`;
  const schema = (at) => `    Thing${at}:\n      type: object\n      properties:\n${fields}        parent: ${ref(at >> 3)}\n`;
  const api = `openapi: 3.0.0\nservers: [{url: "http://127.0.0.1:1"}]\npaths:\n${each(path)}components:\n  schemas:\n${each(schema)}`;
  const cwd = folder({ api, agent: { model: "demo", tools: [{ openapi: "api.yaml" }] } });
  const what = `${2 * count} operations (${Math.round(api.length / 1000)} kB of YAML)`;
  await command(`Checking an agent with ${what}`, ["check", "agent.yaml"], cwd);
  await playground({ model: "demo" }, async (page, click) => {
    await click("Tools");
    await click("Add a tool");
    await page.getByLabel("Kind").selectOption("OpenAPI file");
    await timed(page, `Listing ${what}`, () => page.getByLabel("An OpenAPI").setInputFiles(join(cwd, "api.yaml")), [".workbench .check", "get0"]);
  });
}

/** The longest stream that was recorded from each wire API, in the folder that LOOPSCOPE_CORPUS names. */
async function recorded() {
  const streams = join(process.env.LOOPSCOPE_CORPUS, "wire/streams");
  for (const api of readdirSync(streams)) {
    const files = readdirSync(join(streams, api)).filter((name) => name.endsWith(".sse")).map((name) => join(streams, api, name));
    const body = readFileSync(files.toSorted((a, b) => statSync(b).size - statSync(a).size)[0]);
    const service = await mock({ routes: { "POST /": (_, response) => void response.writeHead(200, { "content-type": "text/event-stream" }).end(body) } });
    const agent = { model: { api, base_url: `${service.url}/recorded/v1`, name: "recorded" }, limits: { turns: 1 } };
    const what = `${Math.round(body.length / 1000)} kB from ${api}`;
    await command(`${what}, on the command line`, ["run", "agent.yaml", "Go.", "--json"], folder({ agent }));
    await playground(agent, async (page, click) => {
      await page.getByRole("textbox", { name: "Message" }).fill("Go.");
      await timed(page, `${what}, in the playground`, () => click("Send"), [".line:nth-child(3)"]);
    });
    service.stop();
  }
}

const parts = { fork, openapi, recorded };
for (const name of process.argv[2]?.split(",") ?? Object.keys(parts)) await parts[name]();
