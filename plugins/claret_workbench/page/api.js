// Requests to the workbench's server.

export const address = (route, query = {}) => `api/${route}?${new URLSearchParams(query)}`;

export async function request(route, query, options) {
  const response = await fetch(address(route, query), options).catch(() => {
    throw new Error("The workbench has stopped, so nothing more is saved. Start it again.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.problem ?? `The request failed (${response.status}).`);
}

export const get = async (route, query) => (await request(route, query)).json();

export async function post(route, query, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(route, query, options)).json();
}

export function unpack(text, Kind = Float32Array) {
  if (text === null) return null;
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
  return new Kind(bytes.buffer);
}

export const unpackEach = (texts, Kind) =>
  new Map(Object.entries(texts).map(([name, text]) => [name, unpack(text, Kind)]));
