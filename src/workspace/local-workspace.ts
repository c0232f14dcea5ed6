import type { ToolOutput } from '../../machines/shared/calls.ts';
import { messageOf } from '../../machines/shared/errors.ts';
import { runAgentAt } from './agent-runner.ts';
import type { BareCheckout } from './bare-checkout.ts';
import { CheckRunner } from './check-runner.ts';
import type { Checkout, CheckoutContext } from './checkout.ts';
import { type CheckoutOptions, createCheckoutContext } from './checkout-context.ts';
import { HookRunner } from './hooks/hook-runner.ts';
import { CHECK_SLOT } from './layout.ts';
import { troubleBeyondBase } from './set-up-failure.ts';
import { Slot } from './slot.ts';
import { TipCheckout } from './tip-checkout.ts';
import { readUserSkill, runToolAt } from './tool-calls.ts';
import { Trash } from './trash.ts';
import type {
  AgentRun,
  CheckOptions,
  CheckResult,
  Lease,
  Place,
  Setup,
  Submission,
  Workspace,
  WorkspaceCall,
} from './workspace.ts';
import { isRead } from './workspace.ts';

export interface LocalWorkspaceOptions extends CheckoutOptions {
  run: string;
  /** Tracked files that the repository keeps encrypted. Their secrets are masked. */
  encrypted?: string[];
  /** Emptied at its first use, in case a deletion was cut short. */
  trash?: string;
}

/** A workspace on this machine. It starts no process and makes no folder until one is needed. */
export function createLocalWorkspace(options: LocalWorkspaceOptions): LocalWorkspace {
  return new LocalWorkspace(options);
}

export class LocalWorkspace implements Workspace {
  readonly #run: string;
  readonly #context: CheckoutContext;
  readonly #tip: TipCheckout;
  readonly #checkRunner: CheckRunner;
  readonly #hooks: HookRunner;
  readonly #slots = new Map<number, Slot>();
  readonly #agentTips = new Map<number, TipCheckout>();
  readonly #trash: Trash | undefined;
  readonly #closing = new AbortController();
  #reaped: Promise<void> | undefined;
  #warming: { setup: string; controller: AbortController } | undefined;

  constructor(options: LocalWorkspaceOptions) {
    this.#run = options.run;
    this.#trash = options.trash ? new Trash(options.trash) : undefined;
    this.#context = createCheckoutContext(options);
    this.#context.includes.learnFiles(options.encrypted ?? []);
    this.#tip = new TipCheckout(this.#context);
    this.#checkRunner = new CheckRunner(this.#context);
    this.#hooks = new HookRunner(this.#context);
  }

  isSandboxed(): Promise<boolean> {
    return this.#context.shell.isSandboxed();
  }

  async warm(slots: number[], tip: string, setup: Setup | null): Promise<void> {
    const signal = this.#untilClosed(this.#expect(setup));
    // A failure will come up again, and be reported, when the directory is needed.
    const ignore = () => {};

    if (signal.aborted) return;
    await this.#tip.read(tip, async () => {}).catch(ignore);
    for (const number of slots) {
      await this.#reap().catch(ignore);
      if (signal.aborted) return;

      const place = number === CHECK_SLOT ? this.#checkRunner : this.#slotAt(number);
      await place.warm(tip, setup, signal).catch(ignore);
    }
  }

  async openLease(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal) {
    this.#expect(setup);
    await this.#inSlot(lease, (slot) => slot.open(lease, tip, setup, signal));
  }

  restoreLease(lease: Lease, tip: string, setup: Setup | null): Promise<{ rebuilt: boolean }> {
    return this.#inSlot(lease, (slot) => slot.restore(lease, tip, setup, this.#closing.signal));
  }

  async runTool(
    _id: string,
    place: Place,
    call: WorkspaceCall,
    signal: AbortSignal,
  ): Promise<ToolOutput> {
    const { text, isError, ...images } = await this.#runTool(place, call, signal).catch(
      (error) => ({
        text: messageOf(error),
        isError: true,
      }),
    );
    // A hook's result is JSON, whose texts are masked already.
    return { text: call.name === 'hook' && !isError ? text : this.mask(text), isError, ...images };
  }

  async runAgent(run: AgentRun): Promise<void> {
    const { place, slot: number } = run;
    const { signal: closing } = this.#closing;

    if ('lease' in place) {
      return this.#inSlot(place.lease, (slot) =>
        slot.use(place.lease, closing, (checkout, fenced) =>
          runAgentAt(this.#context, checkout, run, fenced).finally(() => checkout.listings.clear()),
        ),
      );
    }

    // In the shared one, a long prompt would keep all other readers at an old tip.
    const tip = this.#agentTips.get(number) ?? new TipCheckout(this.#context, number);
    this.#agentTips.set(number, tip);
    await this.#reap();
    return tip.read(place.tip, () => runAgentAt(this.#context, tip, run, closing));
  }

  commitLease(lease: Lease, message: string): Promise<Submission> {
    return this.#inSlot(lease, (slot) => slot.commit(lease, this.mask(message)));
  }

  async syncLease(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal) {
    return { conflicts: await this.#inSlot(lease, (slot) => slot.sync(lease, tip, setup, signal)) };
  }

  async snapshotLease(lease: Lease): Promise<{ savedRef: string | null }> {
    return { savedRef: await this.#inSlot(lease, (slot) => slot.snapshot(lease)) };
  }

  async closeLease(lease: Lease): Promise<{ savedRef: string | null }> {
    return { savedRef: await this.#inSlot(lease, (slot) => slot.close(lease)) };
  }

  async check(
    commit: string,
    commands: string[],
    setup: Setup | null,
    signal: AbortSignal,
    options: CheckOptions = {},
  ): Promise<CheckResult[]> {
    this.#expect(setup);
    await this.#reap();

    return this.#checkRunner.check(commit, commands, setup, this.#untilClosed(signal), options);
  }

  /** What would stop a set-up that works on the base, once agents have changed the tree. */
  troubleBeyondBase(setup: Setup, signal: AbortSignal): Promise<string | undefined> {
    return troubleBeyondBase(this.#context, setup, this.#untilClosed(signal));
  }

  mask(text: string): string {
    return this.#context.includes.secrets.mask(text);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#reaped;

    const slots = [...this.#slots.values()].map((slot) => slot.halt());
    const tips = [this.#tip, ...this.#agentTips.values()].map((tip) => tip.settled());
    await Promise.all([...slots, this.#checkRunner.settled(), ...tips]);
    await this.#context.shell.close();
  }

  async #runTool(place: Place, call: WorkspaceCall, signal: AbortSignal): Promise<ToolOutput> {
    const inSkill = readUserSkill(this.#context, call, signal);
    if (inSkill) return inSkill;

    const runAt = async (checkout: BareCheckout | Checkout, stop: AbortSignal) => {
      if (call.name !== 'hook') return runToolAt(this.#context, checkout, call, stop);

      await this.#reap();
      const result = await this.#hooks.run(call.input, checkout, stop);
      return { text: JSON.stringify(result), isError: false };
    };
    const run: typeof runAt = (checkout, stop) =>
      runAt(checkout, stop).finally(() => isRead(call) || checkout.listings.clear());

    return 'tip' in place
      ? this.#tip.read(place.tip, () => run(this.#tip, signal))
      : this.#inSlot(place.lease, (slot) => slot.use(place.lease, signal, run));
  }

  /** Every operation waits here for the same moment, so they reach the slot in the order called. */
  async #inSlot<Result>(lease: Lease, operation: (slot: Slot) => Promise<Result>): Promise<Result> {
    await this.#reap();
    this.#closing.signal.throwIfAborted();
    return operation(this.#slotAt(lease.slot));
  }

  #slotAt(number: number): Slot {
    if (number === CHECK_SLOT) throw new Error(`Slot ${CHECK_SLOT} is for checks.`);

    const slot = this.#slots.get(number) ?? new Slot(this.#context, this.#run, number);
    this.#slots.set(number, slot);
    return slot;
  }

  /** Commands of a crashed owner may still be writing to the worktrees. */
  #reap(): Promise<void> {
    if (!this.#reaped) void this.#trash?.empty();
    this.#reaped ??= this.#context.shell.reap();
    return this.#reaped;
  }

  /** Notes the set-up now in force, and calls off warming with any other: it would only delay. */
  #expect(setup: Setup | null): AbortSignal {
    const key = JSON.stringify([setup?.command, setup?.network]);
    if (this.#warming?.setup !== key) {
      this.#warming?.controller.abort();
      this.#warming = { setup: key, controller: new AbortController() };
    }
    return this.#warming.controller.signal;
  }

  #untilClosed(signal: AbortSignal): AbortSignal {
    return AbortSignal.any([signal, this.#closing.signal]);
  }
}
