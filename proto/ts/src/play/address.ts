// The addresses under a play link, which may be given as that of its page or of its socket.

/** Such as http://127.0.0.1:7471/, with a slash at its end. */
export function playLink(link: string | URL): URL {
  const url = new URL(link);
  url.protocol = url.protocol.replace("ws", "http");
  url.pathname = `${url.pathname.replace(/\/(ws|[^/]*\.html)?$/, "")}/`;
  url.search = "";
  url.hash = "";
  return url;
}

export function socketUrl(link: string | URL): string {
  return `${playLink(link).href.replace("http", "ws")}ws`;
}
