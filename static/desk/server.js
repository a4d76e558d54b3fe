// Requests to the server. See docs/api.md for the endpoints.

import { setup } from "./page.js";

const PATIENCE_MS = 30_000;

/** Nothing was wrong with the request itself: try again later. The message names a phrase. */
export class Unavailable extends Error {}

/** The reply's status and JSON. Only 2xx, 400 and 404 come back; all else may yet succeed. */
async function call(method, path, body, options) {
  let response, content;
  try {
    response = await fetch(setup.api + path, {
      method,
      body: JSON.stringify(body),
      headers: {
        "Content-Type": "application/json",
        "Desk-Owner": setup.owner,
        // Read each time, because signing in again changes it.
        "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1],
      },
      signal: AbortSignal.timeout(PATIENCE_MS),
      ...options,
    });
    // A hotspot's welcome page is not JSON, and so is never taken for an acknowledgement.
    content = await response.json();
  } catch {
    throw new Unavailable("offline");
  }
  if (content.code === "consent_required") throw new Unavailable("new-licence");
  if ([401, 403].includes(response.status)) throw new Unavailable("signed-out");
  if (response.ok || [400, 404].includes(response.status)) return { ok: response.ok, ...content };
  throw new Unavailable("offline");
}

export async function lease(have) {
  const reply = await call("POST", "lease/", { have, peaks: false });
  if (!reply.ok) throw new Unavailable("offline");
  return reply;
}

// With keepalive a request outlives the page.
export const answer = (id, body) => call("POST", `tasks/${id}/answers/`, body, { keepalive: true });
export const giveBack = () => call("DELETE", "lease/", {}, { keepalive: true }).catch(() => {});
