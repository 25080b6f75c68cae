// Requests that outlast a restart of the server. Sending an answer twice is harmless.

const RETRY_MS = 1000;
const SILENCE_MS = 30000;

export const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

export function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  notice.hidden = !text;
}

// One try, which resolves to the finished request; its status is 0 if the connection failed or fell silent.
// XMLHttpRequest reports progress in every browser, which fetch does not.
const attempt = (path, { body, type = "text", onProgress }) =>
  new Promise((resolve) => {
    const request = new XMLHttpRequest();
    let timer;
    const watch = () => {
      clearTimeout(timer);
      timer = setTimeout(() => request.abort(), SILENCE_MS);
    };
    request.open(body ? "POST" : "GET", `api/${path}`);
    request.responseType = type;
    if (body) request.setRequestHeader("Content-Type", "application/json");
    request.onprogress = ({ loaded, total }) => {
      watch();
      if (total) onProgress?.(loaded / total);
    };
    request.onloadend = () => {
      clearTimeout(timer);
      resolve(request);
    };
    watch();
    request.send(body);
  });

// Half of an emoji, left by a length limit, is not text that the server can store.
const wellFormed = (key, value) => (typeof value === "string" ? value.replace(/\p{Cs}/gu, "\uFFFD") : value);

// Resolves to null where the server refuses with the `expected` status.
export async function ask(path, message, expected) {
  for (;;) {
    const { status, response } = await attempt(path, { body: message && JSON.stringify(message, wellFormed) });
    if (status > 0 && status < 500 && status !== 408 && status !== 429) {
      notify("");
      if (status === 200) return JSON.parse(response);
      if (status === expected) return null;
      throw new Error(response);
    }
    notify("The connection is lost. Keep this page open: the study will go on by itself.");
    await pause();
  }
}

// Starts to load a step's picture or video. `address` resolves to null if that fails.
export function download(participant, step) {
  const loading = {
    address: attempt(`media?${new URLSearchParams({ participant, step })}`, {
      type: "blob",
      onProgress: (share) => loading.onProgress?.(share),
    }).then(({ status, response }) => (status === 200 ? ready(response) : null)),
  };
  return loading;
}

// A picture is decoded before its trial starts, so that response times hold no loading.
function ready(blob) {
  const address = URL.createObjectURL(blob);
  if (blob.type.startsWith("video/")) return address;
  const picture = Object.assign(new Image(), { src: address });
  return picture.decode().then(
    () => address,
    () => null,
  );
}
