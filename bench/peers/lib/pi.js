import { Agent } from "@mariozechner/pi-agent-core";
import { Type } from "@mariozechner/pi-ai";
import { PROMPT, SYSTEM, searchOrder, writeNote } from "./backend.js";

export function initialState({ mock, model }) {
  const tool = (name, fields, call) => ({
    name,
    label: name,
    description: name,
    parameters: Type.Object(fields),
    execute: async (_id, args) => ({ content: [{ type: "text", text: await call(mock, args) }], details: {} }),
  });
  return {
    systemPrompt: SYSTEM,
    thinkingLevel: "off",
    model: {
      id: model,
      name: model,
      api: "openai-completions",
      provider: "mock",
      baseUrl: `${mock}/v1`,
      reasoning: false,
      input: ["text"],
      contextWindow: 10_000_000,
      maxTokens: 1_000_000,
      cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    },
    tools: [
      tool("search_order", { id: Type.String() }, searchOrder),
      tool("write_note", { title: Type.String(), text: Type.String() }, writeNote),
    ],
  };
}

export async function run(config) {
  const agent = new Agent({ initialState: initialState(config), getApiKey: () => "mock" });
  await agent.prompt(PROMPT);
  const last = agent.state.messages.at(-1);
  if (last.errorMessage) throw new Error(last.errorMessage);
  return last.content.at(-1).text;
}
