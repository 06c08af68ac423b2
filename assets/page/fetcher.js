// A worker that fetches arrays. While the page draws every frame, it would take one in by a small
// part a frame.
self.onmessage = async ({ data: address, ports: [port] }) => {
  const response = await fetch(address).catch(() => null);
  const bytes = response?.status === 200 ? await response.arrayBuffer().catch(() => null) : null;
  port.postMessage(bytes, bytes ? [bytes] : []);
};
