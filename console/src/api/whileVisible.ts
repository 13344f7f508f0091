/**
 * Runs `listen` each time the page is shown, and aborts it when it is hidden. Gives the function that ends this.
 * Over HTTP/1.1 a browser has six connections to a host for all its tabs, so a hidden one must hold none.
 */
export function whileVisible(listen: (signal: AbortSignal, isResumed: boolean) => Promise<void>): () => void {
  let listening: AbortController | undefined;
  function update(event?: Event) {
    listening?.abort();
    if (document.hidden) return;
    listening = new AbortController();
    void listen(listening.signal, !!event);
  }
  document.addEventListener("visibilitychange", update);
  update();
  return () => {
    document.removeEventListener("visibilitychange", update);
    listening?.abort();
  };
}
