// A live preview of a page that an agent wrote.
//
// Its frame is a sandbox with no origin, so it cannot touch the report, the draft or the feedback. Its policy forbids
// every request, and the report's own policy stops it from going to another address.

const PREVIEW_POLICY = [
  "default-src 'none'",
  "script-src 'unsafe-inline' 'unsafe-eval' data:",
  "style-src 'unsafe-inline' data:",
  "img-src data:",
  "font-src data:",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types default",
].join("; ");

/** Breaks the markup that gets around a policy: connection hints, redirects and inner frames. */
const withoutEscapes = (html) =>
  html
    .replace(/srcdoc/gi, "src_doc")
    .replace(/http-equiv/gi, "http_equiv")
    .replace(/(<\/?)iframe/gi, "$1template")
    .replace(/<link(?![^<>]*\shref=["']?data:)/gi, "<meta");

/** Runs in the frame, before the page's own scripts. */
function prepareFrame(withoutEscapes) {
  // A policy does not govern WebRTC either.
  for (const name of Object.getOwnPropertyNames(window)) if (/^(webkit)?RTC/.test(name)) delete window[name];
  const [test, hasSrcdoc] = [Function.call.bind(RegExp.prototype.exec), /srcdoc/i];
  window.trustedTypes?.createPolicy("default", {
    createHTML: (html, _, sink) => (test(hasSrcdoc, `${sink} ${html}`) ? "" : withoutEscapes(html)),
    createScript: (script, _, sink) => (sink === "Location href" ? null : script),
    createScriptURL: (address) => address,
  });
  // A sandbox has no storage, and many pages stop at their first use of it.
  for (const name of ["localStorage", "sessionStorage"]) {
    const items = new Map();
    const value = {
      getItem: (key) => items.get(key) ?? null,
      setItem: (key, item) => void items.set(key, String(item)),
      removeItem: (key) => void items.delete(key),
      clear: () => items.clear(),
    };
    Object.defineProperty(window, name, { value });
  }
  // Following a link would leave an error page in the frame.
  addEventListener("click", (event) => {
    const address = event.target.closest?.("a[href]")?.getAttribute("href");
    if (address === undefined) return;
    event.preventDefault();
    if (address.startsWith("#")) document.getElementById(address.slice(1))?.scrollIntoView();
  });
}

function previewFrame(html, name) {
  const frame = Object.assign(make("iframe.preview"), { title: `Preview of ${name}`, referrerPolicy: "no-referrer" });
  frame.setAttribute("sandbox", "allow-scripts");
  frame.srcdoc =
    `<!doctype html><meta http-equiv="Content-Security-Policy" content="${PREVIEW_POLICY}">` +
    `<script>(${prepareFrame})(${withoutEscapes})<\/script>${withoutEscapes(html)}`;
  return frame;
}
