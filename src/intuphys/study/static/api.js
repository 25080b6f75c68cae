// Requests that outlast a restart of the server. Sending an answer twice is harmless.

const RETRY_MS = 1000;
const TIMEOUT_MS = 60000;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  notice.hidden = !text;
}

async function request(path, options, read) {
  for (;;) {
    try {
      const response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (response.ok) {
        const content = await read(response);
        notify("");
        return content;
      }
      if (response.status < 500) throw new Refusal(response.status, await response.text());
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    notify("The server is not answering. Keep this page open: the study will go on by itself.");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export const get = (path) => request(path, {}, (response) => response.json());

export const post = (path, body) =>
  request(
    path,
    { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) },
    (response) => response.json(),
  );

// The whole picture or video arrives before its trial starts, so that response times hold no loading.
export async function loadMedia({ participant, step }) {
  const query = new URLSearchParams({ participant, step });
  return URL.createObjectURL(await request(`media?${query}`, {}, (response) => response.blob()));
}

// Resolves to null where the server refuses with this status.
export const unless = (status, pending) =>
  pending.catch((error) => (error.status === status ? null : Promise.reject(error)));
