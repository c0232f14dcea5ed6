import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type History, messageOf, UsageError } from '../../index.ts';
import { type Completion, Completions } from './completions.ts';
import { Editor } from './editor.ts';
import type { Stroke } from './keyboard.ts';
import { forThisView } from './lines.ts';
import { Card, type Prompt } from './prompt.ts';
import { openRequests, promptFor } from './requests.ts';
import type { Session } from './session.ts';
import { COMMANDS, runCommand } from './slash.ts';
import type { Context } from './slash-command.ts';

const SLASH_COMMAND = /^\/([a-z-]+)(?:\s+|$)/i;
const MENTION = /^@([\w-]+)(?:[,:]?\s+|$)/;

interface ControlEvents {
  change: [];
  exit: [how: 'command' | 'interrupt'];
}

/** What each key does. The draft belongs to the user: nothing that the team does touches it. */
export class Controls extends EventEmitter<ControlEvents> {
  readonly editor = new Editor();
  /** The prompt on the screen, and how many wait behind it. */
  card: Card | undefined;
  queued = 0;
  /** A remark on the last key, until the next. */
  remark: string | undefined;
  /** Resolves once all that the user has asked for so far is done. */
  settled: Promise<void> = Promise.resolve();

  /** Set by whoever has the screen. */
  aside: Context['aside'] = (work) => work();

  readonly #session: Session;
  readonly #history: History;
  readonly #completions = new Completions(() => this.emit('change'));
  #confirmation: (Prompt & { dismiss(): void }) | undefined;
  /** The requests that had been on the screen when the draft was begun. */
  #knownToDraft = new Set<string>();
  readonly #shown = new Set<string>();

  constructor(session: Session, history: History) {
    super();
    this.#session = session;
    // The offer to continue an earlier run has lapsed then.
    session.on('opened', () => this.dismiss());
    this.#history = history;
    for (const entry of history.entries) this.editor.remember(entry);
  }

  /** Brings the prompt up to date. A new one never inherits the last one's selection. */
  refresh(): void {
    const { run, status } = this.#session;
    const requests = status ? openRequests(status) : [];
    const request = requests.find(({ id }) => id === this.card?.prompt.id) ?? requests[0];

    const asked =
      request &&
      run &&
      status &&
      promptFor(request, status, run.settings, {
        act: (command) => this.perform(() => this.#session.act(command)),
        draft: (text) => this.#draft(text),
      });
    const prompt = this.#confirmation ?? asked;

    this.queued = requests.length - (this.#confirmation ? 0 : 1);
    if (prompt && prompt.id === this.card?.prompt.id) this.card.prompt = prompt;
    else this.card = prompt && new Card(prompt);
    if (prompt) this.#shown.add(prompt.id);
  }

  /**
   * Puts a question of the terminal's own before the team's. The first label is the no, which Esc
   * chooses. No answer means that the question was dismissed.
   */
  ask(title: string, body: string, labels: string[], hint?: string): Promise<string | undefined> {
    this.dismiss();

    return new Promise((resolve) => {
      const answer = (label?: string) => {
        this.#confirmation = undefined;
        resolve(label);
      };
      const choices = labels.map((label) => ({ label, choose: () => answer(label) }));

      this.#confirmation = { id: title, title, body, choices, hint, dismiss: answer };
      this.emit('change');
    });
  }

  dismiss(): void {
    this.#confirmation?.dismiss();
  }

  /** Does things one at a time, in the order asked. A failure is told, and ends nothing. */
  perform(action: () => Promise<void>): void {
    this.settled = this.settled
      .then(action)
      .catch((error) => this.#session.note(forThisView(messageOf(error)), 'red'))
      .then(() => void this.emit('change'));
  }

  /** The commands, names or files that the word at the cursor could become. */
  completion(): Completion | undefined {
    const commands = Object.keys(COMMANDS).map((name) => `/${name}`);
    const names = this.#session.status?.members.map(({ name }) => `@${name}`) ?? [];
    return this.#completions.of(this.editor.beforeCursor, [...commands, ...names]);
  }

  press(stroke: Stroke): void {
    this.remark = undefined;
    if (!this.editor.text) this.#knownToDraft = new Set(this.#shown);

    if ('text' in stroke) {
      this.card?.deselect();
      this.editor.insert(stroke.text);
    } else if (!this.#pressOnCard(stroke.key)) {
      this.card?.deselect();
      this.#pressOnDraft(stroke.key);
    }
    this.emit('change');
  }

  /** False if the key is not the prompt's. */
  #pressOnCard(key: string): boolean {
    const { card, editor } = this;
    if (!card) return false;

    const { choice } = card;
    const isFree = choice !== undefined || (!editor.text && !editor.isRecalling);

    if (key === 'shift-tab' || (key === 'down' && isFree)) card.down();
    else if (key === 'pagedown' || key === 'pageup') card.scroll(key === 'pageup' ? -1 : 1);
    else if (key === 'escape' && this.#confirmation) card.prompt.choices[0]?.choose();
    else if (!choice) return false;
    else if (key === 'up') card.up();
    else if (key === 'escape') card.deselect();
    else if (key === 'return') {
      card.deselect();
      choice.choose();
    } else return false;
    return true;
  }

  #pressOnDraft(key: string): void {
    const { editor } = this;

    if (key === 'return') this.#submit();
    else if (key === 'escape') this.#interrupt();
    else if (key === 'tab') this.#complete();
    else if (key === 'ctrl-o') this.#toggleDetail();
    else if (key === 'ctrl-c' && editor.text) editor.take();
    else if (key === 'ctrl-c') this.emit('exit', 'interrupt');
    else if (key === 'ctrl-d' && !editor.text) this.emit('exit', 'command');
    else editor.press(key);
  }

  #draft(text: string): void {
    this.editor.take();
    this.editor.insert(text);
  }

  #complete(): void {
    const completion = this.completion();
    if (completion) this.editor.complete(completion.word, completion.next);
  }

  #toggleDetail(): void {
    const { transcript } = this.#session;
    transcript.isDetailed = !transcript.isDetailed;
    this.remark = `Tool calls are ${transcript.isDetailed ? 'shown' : 'hidden'} from now on.`;
  }

  #interrupt(): void {
    const session = this.#session;
    if (session.status?.members[0]?.state !== 'WORK') {
      this.remark = 'The Lead is idle. For a teammate, use /interrupt NAME or /stop NAME.';
      return;
    }

    this.perform(async () => {
      await session.requireRun().run.act({ command: 'hush' });
      session.note('Interrupted the Lead. The team works on.', 'yellow');
    });
  }

  #submit(): void {
    const { editor } = this;
    const line = editor.text.trim();
    if (editor.continueLine() || !line) return;

    const { to, text } = this.#addressOf(line);
    if (!SLASH_COMMAND.test(line) && this.#wouldAnswerUnseen(to)) return;

    const draft = editor.take();
    this.perform(() =>
      this.#carryOut(line, to, text).catch((error) => {
        // A message that was refused comes back, to be put right.
        if (!editor.text && !SLASH_COMMAND.test(line)) editor.insert(draft);
        throw error;
      }),
    );
    this.remember(line);
  }

  /** Keeps a line for this run and later ones. */
  remember(line: string): void {
    this.editor.remember(line);
    this.perform(async () => this.#history.add(line, this.#session.variables));
  }

  /** `@NAME` in front names the reader, unless no member has that name and a file does. */
  #addressOf(line: string): { to: string; text: string } {
    const [opening = '', to = 'lead'] = MENTION.exec(line) ?? [];
    const names = ['lead', ...(this.#session.status?.members ?? []).map(({ name }) => name)];
    const isMember = names.some((name) => name.toLowerCase() === to.toLowerCase());
    const isFile = !isMember && [to, join(this.#session.root, to)].some(existsSync);

    return isFile ? { to: 'lead', text: line } : { to, text: line.slice(opening.length) };
  }

  /** A message withdraws its reader's request. One begun before that appeared was no answer to it. */
  #wouldAnswerUnseen(to: string): boolean {
    const { status } = this.#session;
    const unseen = (status ? openRequests(status) : []).find(
      ({ id, from, kind }) =>
        kind !== 'plan' && from.toLowerCase() === to.toLowerCase() && !this.#knownToDraft.has(id),
    );
    if (!unseen) return false;

    this.#knownToDraft.add(unseen.id);
    this.remark = `Not sent: it would withdraw ${unseen.id}. Enter sends it; Shift-Tab answers first.`;
    return true;
  }

  async #carryOut(line: string, to: string, text: string): Promise<void> {
    const session = this.#session;

    const [opening, name] = SLASH_COMMAND.exec(line) ?? [];
    if (opening && name) {
      session.emit('passage', { kind: 'command', text: line });
      return runCommand(name.toLowerCase(), line.slice(opening.length), {
        session,
        width: process.stdout.columns,
        aside: this.aside,
        exit: () => this.emit('exit', 'command'),
        confirm: async (title, body, yes, action) => {
          if ((await this.ask(title, body, ['No', yes])) === yes) this.perform(action);
        },
      });
    }

    if (/^![a-z]/.test(line)) {
      throw new UsageError('There is no shell here. Ask the Lead to have a teammate run it.');
    }
    if (!text) throw new UsageError(`Write the message after @${to}.`);
    await session.say(to, text);
  }
}
