// A long conversation, made with the binary.

import { join } from "node:path";
import { mock } from "../../tests/support/mock.mjs";
import { folder, loopscope } from "../../tests/support/server.mjs";

/** The model's `turns`th reply, and each one after it, is "Answer N.". */
export async function longRun(turns) {
  let turn = 0;
  const replies = () => {
    service.requests.length = 0;
    return ++turn < turns ? { text: `I will look at order ${turn}.`, calls: [{ name: "look", arguments: { id: turn } }] } : `Answer ${turn}.`;
  };
  const service = await mock({ replies });
  const tools = [{ name: "look", parameters: { type: "object" }, mock: { status: "shipped", note: "It left the depot. ".repeat(10) } }];
  const agent = { model: service.model, tools, limits: { turns }, context: { strategy: "window", messages: 20 } };
  const cwd = folder({ agent });
  const made = await loopscope(["run", "agent.yaml", "Go.", "--json", "--save", "long.jsonl"], { cwd });
  if (made.code !== 0) throw new Error(made.stderr + made.stdout.slice(0, 300));
  return { service, agent, file: join(cwd, "long.jsonl") };
}
