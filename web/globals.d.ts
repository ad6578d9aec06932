/** The bindings that wasm-bindgen writes for the app. Calling them starts the module. */
declare const wasm_bindgen: {
  (options: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;
  initSync(options: { module: WebAssembly.Module }): { memory: WebAssembly.Memory };
  run_job(message: Uint8Array): void;
};

/** A module that is packed with LZMA, its unpacked length, and the gzipped module that unpacks it. */
type PackedModule = { unpacker: Uint8Array<ArrayBuffer>; bytes: Uint8Array; length: number };

/** The exports of src/unpack.rs. */
type Unpacker = {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  unpack(input: number, inputLength: number, output: number, outputLength: number): number;
};

/** Creates the bindings that wasm-bindgen writes for crates/workbook-reader. */
declare function createWorkbookBindings(): {
  initSync(options: { module: ArrayBuffer }): unknown;
  convert_workbook(bytes: Uint8Array): string;
};

interface Window {
  /** Calls back with the JSON result of the workbook reader, or with undefined if that fails. */
  borrowingLabConvertWorkbook(file: File, callback: (json: string | undefined) => void): void;
  /** Starts the app in a worker. The callback receives each reply, or no bytes if the worker fails. */
  borrowingLabCreateWorker(onReply: (bytes: Uint8Array) => void): Worker;
  /** The page's own text, for the offline file. */
  borrowingLabSource: string;
  /** For the benchmarks: the page's memory, and the most that a worker has used. */
  borrowingLabMemory: WebAssembly.Memory;
  borrowingLabWorkerBytes: number;
}
