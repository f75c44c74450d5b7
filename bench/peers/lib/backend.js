// What every peer shares: the prompt and the two tool bodies.
export const SYSTEM = "You are a support agent.";
export const PROMPT = "Go.";
export const MARKER = "END-OF-RUN";
export const MAX_STEPS = 5000;

export const searchOrder = (mock, { id }) => fetch(`${mock}/api/orders/${id}`).then((r) => r.text());
export const writeNote = (mock, note) => fetch(`${mock}/api/notes`, { method: "POST", body: JSON.stringify(note) }).then((r) => r.text());

/** Pages take ?mock=http://127.0.0.1:PORT&model=WORKLOAD. */
export const pageConfig = () => Object.fromEntries(new URLSearchParams(location.search));

/** The no-UI page: a button, and the end of the answer once the run is over. */
export function mountHeadless(run) {
  const button = Object.assign(document.createElement("button"), { textContent: "Run" });
  button.onclick = async () => document.body.append((await run(pageConfig())).slice(-40));
  document.body.append(button);
}
