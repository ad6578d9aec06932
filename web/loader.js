// @ts-check
// Starts the app from the packed wasm inside the page, and reports a failure if it stops.
/* global convertWorkbook, readPackedModule, serveRequests, startWorker, unpackModule */

/** @param {unknown} cause */
function showFailure(cause) {
  if (document.getElementById("failure")) return;
  const box = Object.assign(document.createElement("div"), { id: "failure", role: "alert" });
  const text = Object.assign(document.createElement("p"), {
    textContent: `Borrowing Lab has stopped (${String(cause)}). It needs Safari 16.4, Chrome 109, Firefox 121 or later, with WebAssembly on. Nothing is lost: this link holds your settings, and reloading opens them again.`,
  });
  const link = Object.assign(document.createElement("input"), { value: location.hash, readOnly: true, ariaLabel: "Link" });
  const reload = Object.assign(document.createElement("button"), { textContent: "Reload", onclick: () => location.reload() });
  box.append(text, link, reload);
  document.getElementById("loading")?.remove();
  document.body.prepend(box);
}

async function start() {
  // Share exports the page as a file, so it is copied before the app modifies the DOM.
  const original = /** @type {HTMLElement} */ (document.documentElement.cloneNode(true));
  Object.defineProperty(window, "borrowingLabSource", { get: () => `<!doctype html>${original.outerHTML}` });
  const module = await WebAssembly.compile(await unpackModule(readPackedModule("app")));
  window.borrowingLabWorkerBytes = 0;
  window.borrowingLabCreateWorker = (onReply) => {
    const worker = startWorker();
    worker.onmessage = ({ data }) => {
      window.borrowingLabWorkerBytes = Math.max(window.borrowingLabWorkerBytes, data.memoryBytes);
      onReply(data.bytes);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      onReply(new Uint8Array());
    };
    worker.postMessage(module);
    return worker;
  };
  window.borrowingLabConvertWorkbook = (file, callback) => void convertWorkbook(file).then(callback, () => callback(undefined));
  document.getElementById("loading")?.remove();
  window.borrowingLabMemory = (await wasm_bindgen({ module_or_path: module })).memory;
}

if (typeof document === "undefined") {
  serveRequests();
} else {
  // A panic traps, which surfaces as an uncaught error. Error events without an error object are harmless.
  addEventListener("error", (event) => event.error && showFailure(event.error));
  addEventListener("unhandledrejection", (event) => showFailure(event.reason));
  start().catch(showFailure);
}
