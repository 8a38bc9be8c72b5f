/** Keeps the start and the end of a stream, in bounded memory. */
export class CappedOutput {
  readonly #half: number;
  readonly #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #tailBytes = 0;
  #total = 0;

  constructor(maxBytes: number) {
    this.#half = Math.floor(maxBytes / 2);
  }

  get truncated(): boolean {
    return this.#total > 2 * this.#half;
  }

  add(chunk: Buffer): this {
    const room = Math.max(0, this.#half - this.#total);
    this.#total += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    this.#tail.push(chunk.subarray(room));
    this.#tailBytes += Math.max(0, chunk.length - room);
    if (this.#tailBytes > 2 * this.#half) {
      this.#tail = [this.#end()];
      this.#tailBytes = this.#half;
    }
    return this;
  }

  text(): string {
    const gap = this.truncated ? `\n[${this.#total - 2 * this.#half} bytes left out]\n` : "";
    return Buffer.concat([...this.#head, Buffer.from(gap), this.#end()]).toString();
  }

  #end(): Buffer {
    return Buffer.concat(this.#tail).subarray(-this.#half);
  }
}
