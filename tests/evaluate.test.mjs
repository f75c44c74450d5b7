// Evaluations, on the command line and in the page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { example, mocked, skip } from "./support/browser.mjs";
import { mock } from "./support/mock.mjs";
import { binary, folder, loopscope, start } from "./support/server.mjs";

const CASES = "__description,input,__expected\nGreets,Hello,icontains:hello\nNames the city,Where are you?,contains:Leeds\nSays bye,Bye,not-is-json\n";
const TERSE = "Be terse.";
const said = ({ json }, role) => json.messages.findLast((message) => message.role === role)?.content ?? "";
const chatty = (request) => (said(request, "system").includes(TERSE) ? "Hello." : "Hello from Leeds.");
const numbered = (count) => `input,__expected\n${Array.from({ length: count }, (_, at) => `Question ${at + 1},contains:Hello`).join("\n")}`;

/** Runs `loopscope eval --json` on an agent whose model is a mock. */
async function evaluate(t, replies, cases, { agent = () => ({}), args = () => [], name = "cases.csv" } = {}) {
  const service = await mock({ replies });
  t.after(service.stop);
  const cwd = folder({ agent: { name: "test", model: service.model, limits: { retries: 0 }, ...agent(service) }, [name]: cases });
  const ran = await loopscope(["eval", "agent.yaml", name, "--json", ...args(service)], { cwd });
  return { service, cwd, ...ran, ...(ran.stdout && JSON.parse(ran.stdout)) };
}

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const scores = (page) => page.getByRole("region", { name: "Scores" });
const rows = (page) => page.getByRole("table", { name: "Results" }).getByRole("row");

async function load({ page, click, see }, text) {
  await click("Evaluate");
  await page.getByLabel(/^Open a CSV/).setInputFiles({ name: "cases.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  await see(/^Read [\d,]+ case/);
}

async function download({ page, click }, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), click(name)]);
  return readFileSync(await file.path(), "utf8");
}

test("a service's failure is counted apart from a wrong answer, in JSON, JUnit and CSV", async (t) => {
  const replies = (request) => ({ Hello: "=hello()", Bye: { status: 500 } })[said(request, "user")] ?? "York.";
  const ran = await evaluate(t, replies, CASES, { args: () => ["--junit", "out.xml", "--csv", "out.csv", "--save", "runs"] });
  assert.deepEqual([ran.code, ran.passed, ran.failed, ran.errors], [1, 1, 1, 1]);
  assert.deepEqual(ran.cases.map(({ verdict }) => verdict), ["passed", "failed", "error"]);
  assert.match(readFileSync(join(ran.cwd, "out.xml"), "utf8"), /tests="3" failures="1" errors="1"/);
  assert.match(readFileSync(join(ran.cwd, "out.csv"), "utf8"), /,"'=hello\(\)",/);
  assert.equal((await loopscope(["replay", "runs/1-1-1.jsonl"], { cwd: ran.cwd })).code, 0);
});

test("a wrong call or file exits with 2 before any model is called", async (t) => {
  const wrong = [
    [CASES, ["--csv", "cases.csv"], /would overwrite cases.csv/],
    [CASES, ["--variant", "protocl: json"], /protocol/],
    [CASES, ["--repeat", "0"], /repeats/],
    ["question\nHi", [], /cases.csv: No column is called `input`/],
  ];
  for (const [cases, args, message] of wrong) {
    const { code, stderr, service } = await evaluate(t, ["Hello."], cases, { args: () => args });
    assert.deepEqual([code, service.requests.length], [2, 0]);
    assert.match(stderr, message);
  }
});

test("columns fill the instructions whatever their case, and an empty cell leaves the file's value", async (t) => {
  const agent = () => ({ instructions: "You are in {{city}}.", variables: { city: "York" } });
  const cases = "INPUT;CITY;__EXPECTED\r\nIn {{city}}?;Leeds;equals:You are in {{city}}. In Leeds?\r\nWhere?;;contains:in York.\r\n";
  const { code, passed } = await evaluate(t, (request) => `${said(request, "system")} ${said(request, "user")}`, cases, { agent });
  assert.deepEqual([code, passed], [0, 2]);
});

test("mocks answer, a write with none is refused, and a tool that asks runs only with --yes", async (t) => {
  const agent = ({ url }) => ({
    tools: [
      { name: "mocked", http: { method: "POST", url: `${url}/mocked` }, mock: "faked" },
      { name: "write", http: { method: "POST", url: `${url}/write` }, confirm: false },
      { name: "asks", http: { method: "GET", url: `${url}/asks` }, confirm: true },
    ],
  });
  const replies = [{ calls: ["mocked", "write", "asks"].map((name) => ({ name })) }, "Done."];
  for (const [args, reached] of [[[], []], [["--yes"], ["/asks"]]]) {
    const { code, cases, service } = await evaluate(t, replies, 'input,__expected\nGo,"trajectory:tool-sequence:mocked,write,asks"', { agent, args: () => args });
    assert.equal(code, 0);
    assert.deepEqual(service.requests.map(({ path }) => path).filter((path) => !path.startsWith("/v1")), reached);
    assert.equal(cases[0].notes.length, 2 - reached.length);
  }
});

test("each run has its own memory and files", async (t) => {
  const agent = () => ({ memory: true, tools: [{ builtin: "read" }, { builtin: "write" }] });
  const looks = [{ name: "recall", arguments: { query: "parrot" } }, { name: "read", arguments: { path: "pet.txt" } }];
  const keeps = [{ name: "remember", arguments: { text: "The parrot is Polly." } }, { name: "write", arguments: { path: "pet.txt", content: "Polly" } }];
  const replies = ({ json }) => {
    const results = json.messages.filter(({ role }) => role === "tool").map(({ content }) => content.includes("Polly"));
    return results.length < 6 ? { calls: results.length === 2 ? keeps : looks } : results.toSpliced(2, 2).join(" ");
  };
  const { passed, cases } = await evaluate(t, replies, "input,__expected\nGo,false false true true", { agent, args: () => ["--repeat", "2", "-j", "1"] });
  assert.equal(passed, 2, JSON.stringify(cases));
});

test("a rubric is judged by the grader, whose own failure is an error", async (t) => {
  const verdicts = { kind: '{"pass": true, "score": 0.6, "reason": "Warm."}', rude: '```json\n{"pass": false}\n```', vague: "Perhaps." };
  const replies = (request) => (request.json.model === "judge" ? verdicts[/Is (\w+)/.exec(said(request, "user"))[1]] : "Hello.");
  const rubrics = [["kind"], ["kind", 0.8], ["rude"], ["vague"]];
  const lines = rubrics.map(([word, threshold]) => JSON.stringify({ vars: { input: "Hi" }, assert: [{ type: "llm-rubric", value: `Is ${word}`, threshold }] }));
  const args = ({ model }) => ["--grader", JSON.stringify({ ...model, name: "judge" })];
  const { cases } = await evaluate(t, replies, lines.join("\n"), { name: "cases.jsonl", args });
  assert.deepEqual(cases.map(({ verdict }) => verdict), ["passed", "failed", "failed", "error"]);
});

test("the estimate calls no model, and a cost is checked only where it is known", async (t) => {
  const agent = ({ model }) => ({ model: { ...model, price: { input: 10, output: 100 } } });
  const cases = "input,__expected\nHi,cost(0.003)\nHi,cost(0.001)";
  const estimate = await evaluate(t, ["Hello."], cases, { agent, args: () => ["--estimate"] });
  assert.deepEqual([estimate.runs, estimate.cost > 0, estimate.service.requests.length], [2, true, 0]);
  assert.deepEqual((await evaluate(t, ["Hello."], cases, { agent })).cases.map(({ pass }) => pass), [true, false]);
  assert.equal((await evaluate(t, ["Hello."], cases)).passed, 0);
});

test("Ctrl-C reports the runs so far", async (t) => {
  const service = await mock({ replies: ["Hello.", { stall: true }] });
  t.after(service.stop);
  const cwd = folder({ agent: { model: service.model }, "cases.csv": CASES });
  const { child, exited } = start(binary, ["eval", "agent.yaml", "cases.csv", "--json", "-j", "1"], { cwd });
  await service.received("/v1/chat", 2);
  child.kill("SIGINT");
  const { code, stdout } = await exited;
  assert.deepEqual([code, JSON.parse(stdout).passed, JSON.parse(stdout).skipped], [1, 1, 2]);
});

test("an edited prompt makes one case worse, which opens on the canvas, and the CLI agrees", { skip }, async (t) => {
  const app = await mocked(t, { replies: chatty }, { files: { "cases.csv": CASES } });
  const { page, click, see, shot, service, server } = app;
  await load(app, CASES);
  await shot("evaluate-cases");
  await click("Variants");
  await click("Add a variant");
  await page.getByRole("region", { name: "Variant 2" }).getByLabel("Instructions").fill(TERSE);
  await click("Run");
  await see(/6 runs, roughly [\d,]+ tokens. No price is known/);
  assert.equal(service.to("/v1/chat").length, 0);
  await shot("evaluate-variants");
  await click("Start");
  await see("67% (21–94%)", scores(page));
  await see("100% (44–100%)", scores(page));
  await page.getByLabel("Show").selectOption("Worse");
  await rows(page).nth(2).waitFor({ state: "detached" });
  await see("2. Names the city", rows(page));

  const summary = ({ variants, cases }) => [variants.map((it) => [it.passed, it.failed, it.interval, it.worse]), cases.map((it) => [it.verdict, it.change])];
  const cli = await loopscope(["eval", "test.yaml", "cases.csv", "--json", "--variant", `instructions: ${TERSE}`], { cwd: server.dir });
  assert.deepEqual(summary(JSON.parse(await download(app, "JSON"))), summary(JSON.parse(cli.stdout)));

  await rows(page).getByRole("button", { name: /worse/ }).click();
  await app.done();
  await see("Where are you?", app.chat);
  await see(TERSE, app.inspector);
  await scores(page).waitFor({ state: "hidden" });
  await click("History");
  await app.dialog.locator(".item").waitFor();
  assert.equal(await app.dialog.locator(".item").count(), 1);
});

test("the example compares the router with the single agent, in one click and by name", { skip }, async (t) => {
  const { page, click, see, shot } = await example(t, "order-desk");
  await click("Evaluate");
  await see("A case is a message");
  await shot("evaluate-empty");
  await click("Run the example: router against single agent");
  await scores(page).getByText("90% (60–98%)").nth(1).waitFor();
  await rows(page).filter({ hasText: "▼ worse" }).getByRole("button", { name: /One refund of two orders/ }).click();
  await see('It was called with {"id":"SF123"}, {"id":"SF124"}.', page.getByRole("region", { name: "Checks" }));
  await shot("evaluate-results");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole("heading", { name: /^Evaluate/ }).scrollIntoViewIfNeeded();
  await shot("evaluate-narrow");

  const { code, stdout } = await loopscope(["eval", "support-single", "support-cases", "--variant", "support-team"]);
  assert.equal(code, 1);
  assert.match(stdout, /9\. One refund of two orders\n {2}failed {2}support-team \(worse\)/);
  assert.equal(stdout.match(/90% \(60–98%\)/g).length, 2);
});

test("a bad file leaves the cases as they were; after Stop and a reload, only the runs that are missing or ended in an error are made", { skip }, async (t) => {
  let replies = (request) => ({ "Question 1": "Hello.", "Question 2": { status: 401 } })[said(request, "user")] ?? { stall: true };
  const app = await mocked(t, { replies: (request) => replies(request) });
  const { page, click, see, service, shot } = app;
  await load(app, numbered(8));
  await page.getByLabel(/^Open a CSV/).setInputFiles({ name: "bad.csv", mimeType: "text/csv", buffer: Buffer.from('input\n"Hi') });
  await see("bad.csv: line 2: A quote opens here", page.getByRole("alert"));
  await click("Run");
  await click("Start");
  await see("2 of 8");
  const stalled = await service.received("/v1/chat", 6);
  await shot("evaluate-running");
  await click("Stop");
  assert.equal(await stalled.closed, false);
  await page.reload();
  await see("! Error", rows(page));
  replies = () => "Hello.";
  await click("Resume (7 left)");
  await see("100% (68–100%)", scores(page));
  assert.equal(service.to("/v1/chat").length, 13);
});

test("a run is saved as a case, which can be edited, removed and brought back, and outlasts a reload", { skip }, async (t) => {
  const app = await mocked(t, { replies: (request) => (said(request, "tool") ? "Found." : { calls: [{ name: "look" }] }) });
  const { page, click, see, send, done, node } = app;
  await send("=Find it");
  await done();
  await node("✓ Done").click();
  await click("Save as test case");
  await page.getByLabel("__description of case 1").fill("Finds");
  await click("Remove case 1");
  await click("Undo");
  await click("Run");
  await click("Start");
  await see("✓ Passed", rows(page));
  await page.reload();
  await click("Cases");
  assert.equal((await download(app, "Download the cases")).split("\n")[1], `"Finds","'=Find it","equals:Found.","trajectory:tool-used:look","not-trajectory:tool-used:save"`);
});

test("a key typed in the page is used, and only the rows in view are drawn", { skip }, async (t) => {
  const app = await mocked(t, { replies: ["Hello."] });
  const { page, click, see, service } = app;
  const connection = { model: service.model, base_url: service.model.base_url, key: "typed-key-123", remembered: false };
  await page.evaluate((kept) => sessionStorage.setItem("loopscope.connections", kept), JSON.stringify([connection]));
  await load(app, numbered(1000));
  const table = page.getByRole("table", { name: "Cases" });
  await table.evaluate((element) => element.scrollTo(0, 1e6));
  await page.getByLabel("input of case 1000").waitFor();
  assert.ok((await table.getByRole("row").count()) < 40);
  await click("Run");
  await click("Start");
  assert.equal((await service.received("/v1/chat")).headers.authorization, "Bearer typed-key-123");
  await see("✓ Passed", rows(page));
  assert.ok((await rows(page).count()) < 40);
});

test("a tab doesn't overwrite the cases that another has changed", { skip }, async (t) => {
  const app = await mocked(t, {});
  await app.click("Evaluate");
  await app.see("A case is a message");
  const other = await app.page.context().newPage();
  await other.goto(`${app.server.url}/?page=evaluate#token=${app.server.token}`);
  await press(other, "Add a case");
  await other.getByLabel("input of case 1").fill("Theirs");
  await press(other, "Run");
  await press(other, "Start");
  await other.getByText("✓ Passed").waitFor();
  await app.click("Add a case");
  await app.see(/Another tab changed these cases/);
});

test("an agent that is saved in the browser is evaluated as saved, and each agent has its own cases", { skip }, async (t) => {
  const saved = "{name: calculator, model: demo, script: [{user: '.+', say: Hello as saved.}]}";
  const before = (page) => page.addInitScript((text) => localStorage.setItem("loopscope.agents.1.calculator", text), saved);
  const app = await example(t, "calculator", { before });
  await load(app, numbered(1));
  await app.click("Run");
  await app.see("Hello as saved.", rows(app.page));
  await app.page.getByRole("combobox", { name: "Agent", exact: true }).selectOption("weather");
  await app.see("A case is a message");
});
