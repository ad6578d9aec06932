// @ts-check
// Runs the page's own script in a worker. A blob URL works from disk and under the page's policy.
/* global createWorkbookBindings, unpackModule */
/* exported startWorker, serveRequests */

/** @type {string | undefined} */
let workerUrl;

function startWorker() {
  workerUrl ??= URL.createObjectURL(new Blob([document.getElementById("loader")?.textContent ?? ""], { type: "text/javascript" }));
  return new Worker(workerUrl);
}

/** The worker's side. The first message is the compiled app, or a workbook with its reader. */
function serveRequests() {
  /** @type {WebAssembly.Memory} */
  let memory;
  Object.assign(globalThis, {
    borrowingLabPostReply: (/** @type {Uint8Array} */ bytes) => postMessage({ bytes, memoryBytes: memory.buffer.byteLength }),
  });
  /** @param {MessageEvent<WebAssembly.Module | Uint8Array | { reader: PackedModule, workbook: ArrayBuffer }>} event */
  onmessage = ({ data }) => {
    if (data instanceof WebAssembly.Module) {
      ({ memory } = wasm_bindgen.initSync({ module: data }));
    } else if (data instanceof Uint8Array) {
      wasm_bindgen.run_job(data);
    } else {
      const convert = (/** @type {ArrayBuffer} */ module) => {
        const bindings = createWorkbookBindings();
        bindings.initSync({ module });
        return bindings.convert_workbook(new Uint8Array(data.workbook));
      };
      unpackModule(data.reader).then(convert).then(postMessage, () => postMessage(undefined));
    }
  };
}
