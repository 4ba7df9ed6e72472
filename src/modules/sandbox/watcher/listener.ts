// Receives the system calls that the filter trapped, and answers them. This is seccomp's "user notification".
//
// It runs on pith's main thread. While calls come in quick succession, the loop waits a moment after each answer for
// the next in the kernel, which hands the processor straight from one to the other. Then it returns to the event loop.
// A timer ends that wait, and is put off only now and then. A timeout on each wait would set the processor's timer twice
// for each call, and in a virtual machine that costs half as much as the rest of the round trip.

import { constants } from "node:os";
import { statusOf } from "../../../shared/watching.ts";
import { AUDIT_ARCH, fixedBuffer, O, SYS, syscall, whenReadable } from "../kernel.ts";

/** The call goes on, or ends with this error number. 0 ends it as a success. */
export type Answer = "continue" | number;

const [RECEIVE, SEND, IS_ID_VALID, SET_FLAGS] = [0xc0502100, 0xc0182101, 0x40082102, 0x40082104];
const [FLAG_CONTINUE, FLAG_SYNC_WAKE_UP, POLLIN] = [1, 1, 1];
const [LINGER_NANOSECONDS, PUT_OFF_EVERY_MS, CLOCK_MONOTONIC] = [500_000, 0.3, 1];
const [MAX_BURST_MS, QUICK_SUCCESSION_MS] = [8, 1];
const CALLS_BEFORE_HAND_OVER = 16;
const { EACCES, EPERM } = constants.errno;

const notification = fixedBuffer(80);
const notificationWords = new Int32Array(notification.buffer);
const response = fixedBuffer(24);
const responseWords = new Int32Array(response.buffer);
/** Two `pollfd`s: the listener's, then the timer's. */
const poll = fixedBuffer(16);
const pollWords = new Int32Array(poll.buffer);
/** An `itimerspec`: two `timespec`s, of which the first is zero. */
const times = fixedBuffer(32);
times.writeInt32LE(LINGER_NANOSECONDS, 24);
let timer = -1;
/** Two `iovec`s: pith's, then the caller's. */
const vectors = fixedBuffer(32);
const vectorWords = new Uint32Array(vectors.buffer);

/** The words of `seccomp_notif`: id (2), pid, flags, number, architecture, instruction (2), six arguments (2 each). */
const word = (index: number): number => notificationWords[index] as number;

/** One system call that waits for its answer. Its arguments can be read only until the next call is received. */
export class Call {
  readonly #idLow = word(0);
  readonly #idHigh = word(1);
  /** Of the thread. */
  readonly pid = word(2);
  readonly number = word(4);
  /** False for a 32-bit program, whose calls have other numbers. */
  readonly isNative = word(5) >>> 0 === AUDIT_ARCH;

  constructor(private readonly listener: number) {}

  int(index: number): number {
    return word(8 + 2 * index);
  }

  address(index: number): number {
    return (this.int(index) >>> 0) + word(9 + 2 * index) * 2 ** 32;
  }

  /** Copies the caller's memory. It gives fewer bytes where that memory ends, and none for a bad address. */
  read(address: number, into: { address: number }, length: number): number {
    setVector(0, into.address, length);
    setVector(4, address, length);
    const count = syscall(SYS.processVmReadv, this.pid, vectors.address, 1, vectors.address + 16, 1, 0);
    if (count === -EPERM) throw new Error("a command ran a program that pith may not look into");
    return Math.max(count, 0);
  }

  /** False once the caller has been killed. */
  isWaiting(): boolean {
    return this.#ioctl(IS_ID_VALID) === 0;
  }

  answer(answer: Answer): void {
    responseWords[4] = answer === "continue" ? 0 : -answer;
    responseWords[5] = answer === "continue" ? FLAG_CONTINUE : 0;
    this.#ioctl(SEND);
  }

  #ioctl(request: number): number {
    responseWords[0] = this.#idLow;
    responseWords[1] = this.#idHigh;
    return syscall(SYS.ioctl, this.listener, request, response.address);
  }
}

export interface Judge {
  /** It neither throws nor rejects. */
  decide(call: Call): Answer | Promise<Answer>;
  /** A burst of calls is over. */
  pause(): void;
}

export class Listener {
  isOpen = true;
  readonly #closing = Promise.withResolvers<void>();
  readonly closed = this.#closing.promise;
  #wait: Promise<Bun.Socket> | undefined;
  readonly #undecided = new Set<Call>();
  #pausedAt = 0;
  #lastCaller = 0;
  #callsInARow = 0;
  #handsOver = false;

  constructor(
    readonly descriptor: number,
    private readonly judge: Judge,
  ) {
    if (timer < 0) timer = syscall(SYS.timerfdCreate, CLOCK_MONOTONIC, O.CLOEXEC);
    this.#serve();
  }

  /** Unless another process holds the listener too, each trapped call fails from now on. */
  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    for (const call of this.#undecided) call.answer(EACCES);
    this.#undecided.clear();
    void this.#wait?.then((socket) => socket.terminate());
    syscall(SYS.close, this.descriptor);
    this.#closing.resolve();
  }

  #serve = (): void => {
    const start = performance.now();
    // After a lone call, such as the one that opens a command's output, a wait would only hold pith up.
    const lingers = timer >= 0 && start - this.#pausedAt < QUICK_SUCCESSION_MS;
    let putOffAt = start;
    for (let now = start; this.isOpen && now - start < MAX_BURST_MS; now = performance.now()) {
      if (lingers && now >= putOffAt) {
        syscall(SYS.timerfdSettime, timer, 0, times.address);
        putOffAt = now + PUT_OFF_EVERY_MS;
      }
      const events = this.#poll(lingers);
      if (events === 0) break;
      if (events & POLLIN) this.#receive();
      // The last process of the sandbox has ended.
      else this.close();
    }
    this.judge.pause();
    this.#pausedAt = performance.now();
    if (this.isOpen) this.#wait = whenReadable(this.descriptor, this.#serve);
  };

  #poll(waits: boolean): number {
    pollWords[0] = this.descriptor;
    pollWords[2] = timer;
    pollWords[1] = pollWords[3] = POLLIN;
    return syscall(SYS.ppoll, poll.address, 2, waits ? 0 : times.address) > 0 ? pollWords[1] >>> 16 : 0;
  }

  #receive(): void {
    notificationWords.fill(0);
    // This fails if a signal has interrupted the call meanwhile.
    if (syscall(SYS.ioctl, this.descriptor, RECEIVE, notification.address) < 0) return;
    const call = new Call(this.descriptor);
    this.#chooseHandOver(call.pid);
    const answer = this.judge.decide(call);
    if (answer instanceof Promise) {
      this.#undecided.add(call);
      void answer.then((late) => this.#undecided.delete(call) && call.answer(late));
    } else call.answer(answer);
  }

  /**
   * Since Linux 6.6, the kernel can wake each side on the other's processor, which makes a call quicker. But that
   * gathers the jobs of a parallel build on one processor, so it is on only while one thread makes call after call.
   */
  #chooseHandOver(caller: number): void {
    this.#callsInARow = caller === this.#lastCaller ? this.#callsInARow + 1 : 0;
    this.#lastCaller = caller;
    const handsOver = this.#callsInARow >= CALLS_BEFORE_HAND_OVER;
    if (handsOver !== this.#handsOver)
      syscall(SYS.ioctl, this.descriptor, SET_FLAGS, handsOver ? FLAG_SYNC_WAKE_UP : 0);
    this.#handsOver = handsOver;
  }
}

/** A copy of the descriptor that a thread of another process has open, or a negated error number. */
export function copyDescriptor(thread: number, descriptor: number): number {
  let process = syscall(SYS.pidfdOpen, thread);
  if (process < 0) process = syscall(SYS.pidfdOpen, statusOf(thread, "Tgid"));
  if (process < 0) return process;
  const copy = syscall(SYS.pidfdGetfd, process, descriptor);
  syscall(SYS.close, process);
  return copy;
}

function setVector(at: number, address: number, length: number): void {
  vectorWords[at] = address;
  vectorWords[at + 1] = address / 2 ** 32;
  vectorWords[at + 2] = length;
}
