/** Moves the token from the address bar to this tab's own storage, where it outlives a reload. */
export function takeToken() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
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
      headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}` },
      body: choices && JSON.stringify(choices),
    });
    json = await response.json();
  } catch {
    throw new NoAnswer(choices ? "No answer came, so this may or may not have been done. The task's card will tell." : "No answer came.");
  }
  if (!response.ok) throw new Error(json.message);
  return json;
}
