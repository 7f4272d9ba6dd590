/** Moves the token from the address bar to this origin's storage, where a reload and a new tab find it. It ends with its server. */
export function takeToken() {
  if (location.hash.startsWith("#token=")) {
    localStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", "/");
  }
}

export class NoAnswer extends Error {}

/** Reads from the API or, given choices, makes a decision. */
export async function api(path, choices) {
  let response, json;
  try {
    response = await fetch(`/api${path}`, {
      method: choices ? "POST" : "GET",
      headers: { Authorization: `Bearer ${localStorage.getItem("token")}` },
      body: choices && JSON.stringify(choices),
    });
    json = await response.json();
  } catch {
    throw new NoAnswer(choices ? "No answer came, so this may or may not have been done. The task's card will tell." : "No answer came.");
  }
  if (!response.ok) throw Object.assign(new Error(json.message), { status: response.status });
  return json;
}
