// Files go to the server in pieces, so that neither side ever holds a whole one in memory.
(() => {
  const { send } = window.sciviz;
  const PIECE = 16 * 2 ** 20;
  const picker = Object.assign(document.createElement("input"), { type: "file", id: "picker", hidden: true, multiple: true });
  let running = null;

  function progressToast(stop) {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const words = make("span"), bar = make("progress", { max: 1, value: 0, ariaLabel: "Upload" });
    const toast = make("div", { className: "toast working uploading" });
    toast.append(words, bar, make("button", { textContent: "Cancel", onclick: stop }));
    document.querySelector(".toasts").append(toast);
    return { toast, words, bar };
  }

  async function sendFile(file, name, signal, advance) {
    const id = Math.random().toString(16).slice(2);
    for (let offset = 0; ; offset += PIECE) {
      const query = new URLSearchParams({ id, name, size: file.size, offset });
      const body = file.slice(offset, offset + PIECE);
      const reply = await fetch(`upload?${query}`, { method: "POST", body, signal })
        .then((response) => response.json())
        .catch(() => ({ error: `The upload of ${name} was interrupted. Nothing was changed.` }));
      if (reply.error) throw new Error(reply.error);
      advance(body.size);
      if (reply.file) return reply.file;
    }
  }

  async function upload(files, purpose) {
    if (!files.length) return;
    running?.abort();
    const control = running = new AbortController();
    const { toast, words, bar } = progressToast(() => control.abort());
    const total = files.reduce((sum, file) => sum + file.size, 0) || 1;
    try {
      const stored = [];
      for (const file of files) {
        words.textContent = `Uploading ${file.name}…`;
        stored.push(await sendFile(file, file.storedAs ?? file.name, control.signal, (size) => bar.value += size / total));
      }
      send({ do: "uploaded", role: purpose, files: stored });
    } catch (error) {
      if (!control.signal.aborted) send({ do: "announce", text: error.message, tone: "error" });
    } finally {
      toast.remove();
    }
  }

  // Every file under a dropped folder. A 10x file takes its folders as a prefix, to keep samples apart.
  async function filesIn(entry) {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      const tenX = /^(matrix\.mtx|barcodes\.tsv|features\.tsv|genes\.tsv)/.test(file.name);
      return [Object.assign(file, { storedAs: tenX ? entry.fullPath.slice(1).replaceAll("/", "_") : file.name })];
    }
    const reader = entry.createReader(), found = [];
    for (let batch; (batch = await new Promise((resolve) => reader.readEntries(resolve))).length;) {
      for (const child of batch) found.push(...await filesIn(child));
    }
    return found;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-upload]");
    if (!button) return;
    const role = picker.dataset.role = button.dataset.upload;
    picker.multiple = role === "data" || role === "guest";
    picker.click();
  });
  picker.addEventListener("change", () => {
    upload([...picker.files], picker.dataset.role ?? "data");
    picker.value = "";
  });
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  document.addEventListener("drop", async (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    const purpose = event.target.closest?.("[data-upload]")?.dataset.upload ?? "data";
    const loose = [...event.dataTransfer.files];
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    const folders = entries.some((entry) => entry?.isDirectory);
    upload(folders ? (await Promise.all(entries.filter(Boolean).map(filesIn))).flat() : loose, purpose);
  });
  document.body.append(picker);
})();
