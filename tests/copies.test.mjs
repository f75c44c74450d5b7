// Two copies of the server on one PostgreSQL.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { postgres, skip } from "./support/postgres.mjs";
import { loopscope } from "./support/server.mjs";
import { copy, fixture, gate, publicly, until } from "./support/service.mjs";

async function pair(t, cluster, { args = [], lease = "5", ...options }) {
  const [{ service, dir }, database] = await Promise.all([fixture(t, options), cluster.database()]);
  const [a, b] = await Promise.all([1, 2].map(() => copy(t, { dir, database, args: ["--lease", lease, ...args] })));
  return { service, database, a, b };
}

describe("two copies", { skip, concurrency: 3 }, () => {
  let cluster;
  before(async () => (cluster = await postgres()));
  after(() => cluster.stop());

  test("a run is watched and approved from the other, and killing its owner loses no step and repeats no write", async (t) => {
    const [held, long] = [gate(), "计".repeat(9000)];
    const replies = [{ text: [long, held], calls: [{ name: "look" }, { name: "save" }] }, "Done."];
    const { service, a, b } = await pair(t, cluster, { replies, routes: { "POST /save": () => undefined } });
    const [starter, watcher] = [await (await a.connect()).begin("go"), await b.connect()];
    await watcher.send({ open: starter.id() });
    await watcher.waitFor(() => watcher.text() === long);
    held.open();
    assert.equal(await watcher.send({ allow: [await watcher.ticket(), null] }), null);
    await service.received("/save");
    await watcher.waitFor(() => watcher.bodies("call_start").length === 2);

    await a.stop();
    await watcher.waitFor(() => watcher.state().paused === "left");
    await watcher.send("continue");
    await watcher.ended();
    assert.deepEqual(watcher.bodies("call_end").map(({ result }) => result.fault), [undefined, "interrupted"]);
    assert.deepEqual(watcher.entries().map(({ id }) => id), [...watcher.entries().keys()]);
    assert.deepEqual(["/look", "/save", "/v1/chat"].map((path) => service.to(path).length), [1, 1, 2]);
  });

  test("a copy that was frozen past its lease makes no write when it wakes", async (t) => {
    const held = gate();
    const agent = ({ url }) => ({ tools: [{ name: "save", description: "Save.", confirm: false, http: { method: "POST", url: `${url}/save` } }] });
    const { service, a, b } = await pair(t, cluster, { replies: [{ text: [held], calls: [{ name: "save" }] }, "Done."], agent });
    const [starter, heir] = [await (await a.connect()).begin("go"), await b.connect()];
    await Promise.all([service.received("/v1/chat"), starter.ask("flush")]);
    a.child.kill("SIGSTOP");
    await heir.send({ open: starter.id() });
    held.open();
    a.child.kill("SIGCONT");
    await until(async () => (await a.health()).open === 0);
    await heir.send("continue");
    await heir.ended();
    assert.equal(service.to("/save").length, 0);
  });

  test("the budget and a visitor's rate hold across both", async (t) => {
    const { service, a, b } = await pair(t, cluster, { replies: [{ stall: true }], args: publicly("20000tokens", "--visitor-rate", "5") });
    let refused = 0;
    for (let n = 0; n < 40; n++) {
      [a, b][n % 2].chat({ input: "hi" }, { from: `198.51.100.${n}` }).then(({ status }) => (refused += status === 429), () => {});
    }
    await until(() => refused + service.requests.length === 40);
    assert.equal(service.requests.length, Math.floor(20000 / (service.requests[0].body.length + 1024 + 100)));
    const burst = await Promise.all(Array.from({ length: 12 }, (_, n) => [a, b][n % 2].chat({}, { from: "192.0.2.1" })));
    assert.equal(burst.filter(({ status }) => status === 429).length, 7);
  });

  test("what one remembers, the other finds by meaning with pgvector", async (t) => {
    const routes = { "POST /v1/embeddings": ({ json }) => ({ data: json.input.map((text, index) => ({ index, embedding: /cat|pet/.test(text) ? [1, 0] : [0, 1] })) }) };
    const rules = [{ pattern: "I have (a \\w+)", type: "thing" }];
    const agent = ({ url }) => ({ memory: { rules, embeddings: { base_url: `${url}/v1`, name: "tiny" } } });
    const { database, a, b } = await pair(t, cluster, { routes, agent });
    for (const input of ["I have a cat", "I have a bicycle"]) await a.chat({ input });
    assert.match((await b.chat({ input: "Which pet?" })).answer, /^(?![^]*bicycle)[^]*a cat/);
    // Only the database's column is changed, so only its comparison can now give the other fact.
    await cluster.sql(database, "UPDATE loopscope.memory SET embedding = '[127,127]'::vector - embedding");
    assert.match((await b.chat({ input: "Which pet?" })).answer, /^(?![^]*a cat)[^]*bicycle/);
  });

  test("a lease that couldn't be given up is let go later, while its copy stays busy", async (t) => {
    const { database, a, b } = await pair(t, cluster, { lease: "2" });
    const [staying, leaving] = [await (await a.connect()).begin("stay"), await (await a.connect()).begin("one")];
    await Promise.all([staying.ended(), leaving.ended()]);
    await cluster.sql(database, "ALTER TABLE loopscope.conversations ADD CONSTRAINT held CHECK (runner <> '')");
    leaving.socket.close();
    await until(async () => (await a.health()).open === 1);
    await cluster.sql(database, "ALTER TABLE loopscope.conversations DROP CONSTRAINT held");
    await until(async () => (await cluster.sql(database, "SELECT id FROM loopscope.conversations WHERE runner = ''")) === leaving.id());
    assert.equal((await b.chat({ input: "two", conversation: leaving.id() })).answer, "Heard: one | two");
  });

  test("an idle copy sweeps old conversations away, and recent ones stay", async (t) => {
    const [{ dir }, database] = await Promise.all([fixture(t), cluster.database()]);
    const first = await copy(t, { dir, database });
    const [old, recent] = [await first.chat({ input: "old" }), await first.chat({ input: "recent" })];
    await until(async () => (await first.health()).open === 0);
    await cluster.sql(database, `UPDATE loopscope.conversations SET touched = touched - 3 * 86400000 WHERE id = '${old.conversation}'`);
    await copy(t, { dir, database, args: ["--keep-days", "2", "--lease", "2"] });
    await until(async () => (await cluster.sql(database, "SELECT DISTINCT conversation FROM loopscope.lines")) === recent.conversation);
  });

  test("a database of a newer version is left alone, and a password isn't printed", async (t) => {
    const { database } = await pair(t, cluster, {});
    await cluster.sql(database, "INSERT INTO loopscope.migrations VALUES (1000)");
    const { code, stderr } = await loopscope(["serve", "--port", "0", "--no-open", "--database", database.replace("test@", "test:hunter2@")]);
    assert.equal(code, 2);
    assert.match(stderr, /^(?!.*hunter2).*newer Loopscope/);
  });

  test("a restart of the database is survived in the middle of a run", async (t) => {
    const [own, held] = [await postgres(), gate()];
    t.after(own.stop);
    const { service, a, b } = await pair(t, own, { lease: "20", replies: [{ text: ["one ", held, "two"], calls: [{ name: "look" }] }, "Done."] });
    const [starter, watcher] = [await (await a.connect()).begin("go"), await b.connect()];
    await watcher.send({ open: starter.id() });
    await watcher.waitFor(() => watcher.text() === "one ");

    await own.stop();
    held.open();
    await starter.ended();
    assert.equal((await fetch(`${b.url}/health`)).status, 503);
    await own.start();
    await watcher.ended();
    assert.deepEqual(watcher.entries(), starter.entries());
    assert.equal(await starter.ask("flush"), null);
    await a.stop();
    const reader = await b.connect();
    await reader.send({ open: starter.id() });
    assert.deepEqual(reader.entries(), starter.entries());
    assert.equal(service.to("/look").length, 1);
  });
});
