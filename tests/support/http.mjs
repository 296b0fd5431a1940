// HTTP requests with full control of the headers, which fetch does not give.
import http from "node:http";
import https from "node:https";
import { inTime } from "./wait.mjs";

/** Resolves to {status, headers, body (a Buffer), text}. With a `body`, it is a POST. */
export function request(url, { body, method = body === undefined ? "GET" : "POST", ...options } = {}) {
  const answered = new Promise((resolve, reject) => {
    const transport = `${url}`.startsWith("https") ? https : http;
    const outgoing = transport.request(url, { method, agent: false, ...options }, (response) => {
      response.toArray().then((pieces) => {
        const whole = Buffer.concat(pieces);
        resolve({ status: response.statusCode, headers: response.headers, body: whole, text: whole.toString() });
      }, reject);
    });
    outgoing.on("error", reject).end(body);
  });
  return inTime(answered, `${method} ${url}`);
}

/** Prometheus's text as a map from each sample's name, with its labels, to its number. */
export function parseMetrics(text) {
  const samples = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(samples.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}
