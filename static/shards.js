// Reads the tables that catalog/shards.py writes, loading only the shards that are asked for.
"use strict";

(() => {
  const KEPT_SHARDS = 150;
  const SCAN_AHEAD = 6;
  const BUSY_MS = 30;
  const { remembered } = evh;
  const tables = new Map();
  const shards = new Map();

  evh.shard = (data) => { document.currentScript.data = data; };

  async function read(name) {
    const script = await evh.script(`${evh.root}shards/${name}.js`).catch(() => null);
    // Some hosts answer for a missing file with a page, which loads and brings nothing.
    if (!script?.data) throw new Error("Some data could not be loaded. The site may have been rebuilt: reload the page.");
    return script.data;
  }

  function shard(name) {
    if (shards.size > KEPT_SHARDS) shards.delete(shards.keys().next().value);
    return remembered(shards, name, () => read(name));
  }

  class Table {
    constructor([index, first]) {
      Object.assign(this, index, { first, nRows: index.starts.at(-1) });
    }

    #partOf(row) {
      let [low, high] = [0, this.starts.length - 1];
      while (high - low > 1) {
        const middle = (low + high) >> 1;
        if (this.starts[middle] <= row) low = middle;
        else high = middle;
      }
      return low;
    }

    #part(number) {
      if (!number) return this.first;
      const loading = shard(this.shards[number - 1]);
      return this.offsets ? loading.then((data) => this.#slice(data, number)) : loading;
    }

    // An older version's parts are slices of other tables' files. An index has its rows second.
    #slice(data, number) {
      const from = this.offsets[number - 1];
      const to = from + this.starts[number + 1] - this.starts[number];
      return (Array.isArray(data[0]) ? data : data[1]).map((cells) => cells.slice(from, to));
    }

    // Keys are names that users chose, so these objects inherit nothing.
    #cells(part, offset, replicate) {
      const cells = Object.create(null);
      this.columns.forEach(([keys, width], column) => {
        const holder = keys.slice(0, -1).reduce((above, key) => (above[key] ??= Object.create(null)), cells);
        if (replicate < width) holder[keys.at(-1)] = part[column][offset * width + replicate];
      });
      return cells;
    }

    // One row's cells, nested by name as they were written.
    async row(row, replicate = 0) {
      const number = this.#partOf(row);
      return this.#cells(await this.#part(number), row - this.starts[number], replicate);
    }

    // Every cell of one column, replicates adjacent. Empty if there is no such column.
    async column(...keys) {
      const at = this.columns.findIndex(([own]) => own.length === keys.length && own.every((key, n) => key === keys[n]));
      if (at < 0) return [];
      const parts = await Promise.all(this.starts.slice(1).map((_, number) => this.#part(number)));
      return parts.flatMap((part) => part[at] ?? []);
    }

    // Goes through the given rows, or all, in order. It loads ahead, and lets the page breathe.
    async *parts(rows = Array.from({ length: this.nRows }, (_, row) => row)) {
      const groups = [...Map.groupBy(rows, (row) => this.#partOf(row))];
      let rested = performance.now();
      for (const [at, [number, own]] of groups.entries()) {
        for (const [ahead] of groups.slice(at + 1, at + SCAN_AHEAD)) this.#part(ahead);
        yield { part: await this.#part(number), start: this.starts[number], rows: own };
        if (performance.now() - rested < BUSY_MS) continue;
        await new Promise((resume) => setTimeout(resume));
        rested = performance.now();
      }
    }

    async *scan(wanted) {
      for await (const { part, start, rows } of this.parts(wanted)) {
        for (const row of rows) yield { row, cells: this.#cells(part, row - start, 0) };
      }
    }
  }

  evh.table = (name) => remembered(tables, name, async () => new Table(await read(name)));

  // A user's value is a string, nothing, or {json: its JSON text}. This is what a reader sees of it.
  const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
  evh.textOf = (value) => (typeof value === "string" ? value : (value?.json ?? "").replace(ESCAPE, (one) => JSON.parse(`"${one}"`)));
})();
