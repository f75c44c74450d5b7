// The Quick Start of pi-web-ui's README, with a custom model.
import { Agent } from "@mariozechner/pi-agent-core";
import {
  AppStorage,
  ChatPanel,
  IndexedDBStorageBackend,
  ProviderKeysStore,
  SessionsStore,
  SettingsStore,
  defaultConvertToLlm,
  setAppStorage,
} from "@mariozechner/pi-web-ui";
import "@mariozechner/pi-web-ui/app.css";
import { pageConfig } from "./backend.js";
import { initialState } from "./pi.js";

export async function mount() {
  const stores = [new SettingsStore(), new ProviderKeysStore(), new SessionsStore()];
  const backend = new IndexedDBStorageBackend({
    dbName: "peer",
    version: 1,
    stores: [...stores.map((store) => store.getConfig()), SessionsStore.getMetadataConfig()],
  });
  for (const store of stores) store.setBackend(backend);
  const storage = new AppStorage(...stores, undefined, backend);
  setAppStorage(storage);
  await storage.providerKeys.set("mock", "mock");

  const { tools, ...state } = initialState(pageConfig());
  const agent = new Agent({ initialState: state, convertToLlm: defaultConvertToLlm });
  const panel = new ChatPanel();
  await panel.setAgent(agent, { toolsFactory: () => tools });
  // Not in the README, but without it 0.73.1 never shows the final answer: its last render
  // happens while isStreaming is still true, and the message array is changed in place.
  agent.subscribe((event) => {
    if (event.type === "agent_end") agent.waitForIdle().then(() => panel.agentInterface.requestUpdate());
  });
  document.body.append(panel);
}
