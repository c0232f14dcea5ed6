import { hash, randomBytes, randomUUID } from 'node:crypto';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { CALL_ERRORS } from '../../../machines/call/wording.ts';
import { at, OUTSIDE } from '../../../machines/shared/addresses.ts';
import { agentNameOf, agentProgramOf } from '../../../machines/shared/agents.ts';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import { send } from '../../../machines/shared/outbox.ts';
import { find, noteOf, settingsOf } from '../../../machines/shared/select.ts';
import type { Request, Signal } from '../../../machines/shared/signals.ts';
import { clip } from '../../../machines/shared/text.ts';
import { prompt } from '../../agents/acp-client.ts';
import { findProgram } from '../../agents/installed.ts';
import { launchOf } from '../../agents/launch.ts';
import { judgedAs, namesATeamTool } from '../../agents/permissions.ts';
import { Reports } from '../../agents/reports.ts';
import { Silence } from '../../agents/silence.ts';
import { serveProgram, TEAM_PATH, TEAM_SERVER } from '../../agents/team-server.ts';
import { openingText } from '../../agents/texts.ts';
import { createMeter } from '../../model/meter/index.ts';
import type { HeldRequest } from '../../model/meter/request.ts';
import { sections } from '../../model/prompts/shared.ts';
import type { Operation } from '../../policy/judge.ts';
import { workspaceTools } from '../../tools/workspace.ts';
import { lastState } from '../../workspace/shell/screen.ts';
import type { AgentProcess } from '../../workspace/workspace.ts';
import { frozenOf } from '../frozen.ts';
import { type EffectContext, judgeNow } from './context.ts';

type Work = Effect<'agent.prompt'>;

/** A program has its own. It keeps `git_read`, which alone can show an earlier attempt's work. */
const NOT_SERVED = [...workspaceTools.map(({ name }) => name), 'subagent'].filter(
  (name) => name !== 'git_read',
);

const LAST_WORDS_CHARACTERS = 200_000;
const ERROR_CHARACTERS = 4_000;

/** One prompt of an agent program: passes all that the program asks for on to its turn. */
class Prompting {
  readonly #work: Work;
  readonly #context: EffectContext;
  readonly #secret = `partitur-${randomBytes(24).toString('hex')}`;
  readonly #asked = new Set<string>();
  readonly #profile;
  readonly #tools;
  readonly #reports: Reports;
  readonly #silence: Silence;
  readonly #edited = new Set<string>();
  /** The session that has the prompt, until there is a sign that the program has taken it in. */
  #unconfirmed: string | null = null;
  #isOver = false;

  constructor(work: Work, context: EffectContext) {
    this.#work = work;
    this.#context = context;
    this.#profile = frozenOf(context.view).profiles[work.profile];
    this.#tools = this.#profile.tools.filter(({ name }) => !NOT_SERVED.includes(name));

    this.#reports = new Reports({
      isTeams: (call) => this.#isTeams(call),
      mask: this.#mask,
      onText: (delta) => context.onText(work.agent, delta),
      onThought: (delta) => context.onThought(work.agent, delta),
      onEdit: (paths) => {
        for (const path of paths) this.#edited.add(path);
      },
      report: (report) => this.#tell({ type: 'REPORTED', ...report }),
    });

    const settings = settingsOf(context.view);
    const isUnmetered = agentProgramOf(work.model, settings)?.signIn !== undefined;
    this.#silence = new Silence(
      settings.idleTimeoutMs,
      () => isUnmetered || this.#reports.hasOpenCall,
    );
  }

  /** Resolves with the program's last words. */
  async run(): Promise<string> {
    const { agent, model, place, mayWrite } = this.#work;
    const { view, workspace, agents, signal } = this.#context;
    const settings = settingsOf(view);
    const program = agentProgramOf(model, settings);
    if (!program || !workspace.runAgent) throw new Error('This run cannot start that program.');

    const meter = createMeter({
      providers: program.providers,
      key: this.#secret,
      env: agents.env,
      idleTimeoutMs: settings.idleTimeoutMs,
      mask: this.#mask,
      hold: (request) => this.#hold(request),
    });
    const team = { secret: this.#secret, tools: this.#tools, call: this.#callTool };
    const { port, close } = await serveProgram(team, program.signIn ? null : meter);
    const url = `http://127.0.0.1:${port}`;
    const installed = { ...program, command: findProgram(program.command) ?? program.command };
    const launchIn = (folder: string, cwd: string) =>
      launchOf(agentNameOf(model) ?? '', installed, {
        folder,
        cwd,
        meter: program.signIn ? null : { url, key: this.#secret },
      });

    try {
      await workspace.runAgent({
        slot: find(view, at.teammate(agent))?.context.slot ?? 0,
        place,
        mayWrite,
        port,
        signIn: program.signIn ?? [],
        edited: this.#edited,
        launchIn,
        talk: (process, stop) =>
          this.#talk(process, launchIn(process.folder, process.root), url, stop),
        signal,
      });
      return clip(this.#mask(this.#reports.lastWords.trim()), LAST_WORDS_CHARACTERS);
    } finally {
      this.#silence.end();
      this.#reports.flush();
      this.#isOver = true;
      for (const id of this.#asked) agents.forget(id);
      await close();
    }
  }

  async #talk(
    process: AgentProcess,
    { meta, mode, forgetsOnCancel }: ReturnType<typeof launchOf>,
    url: string,
    stop: AbortSignal,
  ): Promise<void> {
    const { agent, session, texts: count } = this.#work;
    const { view } = this.#context;
    const texts = (noteOf(view, 'unheard', agent) ?? []).slice(0, count);

    const reply = prompt(
      process,
      {
        session,
        meta,
        mode,
        forgetsOnCancel,
        team: { name: TEAM_SERVER, url: url + TEAM_PATH, secret: this.#secret },
        textFor: (isNew) =>
          isNew ? openingText(view, this.#work, this.#profile.system, texts) : sections(...texts),
        onPrompt: (session) => {
          this.#unconfirmed = session;
          this.#silence.restart();
        },
        onUpdate: (update) => {
          this.#reports.take(update);
          this.#silence.restart();
        },
        isPermitted: (call) => this.#isPermitted(this.#reports.follow(call)),
      },
      stop,
    );
    const stopReason = await Promise.race([reply, this.#silence.tooLong]);
    this.#noteHeard();
    if (stopReason === 'refusal') throw new Error('Its model declined to go on.');
  }

  #hold(request: HeldRequest): void {
    const { model, mostPrompt, maxTokens } = request;
    const id = randomUUID();

    const over = new Promise((resolve) => {
      const send: HeldRequest['send'] = (...given) =>
        request.send(...given).finally(() => resolve(null));
      this.#context.agents.held.set(id, { ...request, send });
    });
    void this.#silence.pauseFor(over);

    // Only a refusal is answered. A call that is granted is forwarded by an effect.
    void this.#ask(id, { type: 'CALL_MODEL', model, mostPrompt, maxTokens }).then(() =>
      request.refuse('This turn is over.'),
    );
  }

  readonly #callTool = async (name: string, input: Record<string, unknown>) => {
    if (!this.#tools.some((tool) => tool.name === name)) {
      const names = this.#tools.map((tool) => tool.name).join(', ');
      return { text: `There is no such tool. Use: ${names}.`, isError: true };
    }

    const { agent, profile } = this.#work;
    const id = `team_${randomUUID()}`;
    const masked = this.#masked(input);
    const isAllowed = async (operation: Operation) =>
      (await judgeNow(operation, this.#context)).verdict === 'allow';
    const parsed = await this.#context.toolbox.parse({ id, name, input: masked }, profile, {
      agent,
      isAllowed,
    });
    if (parsed.kind === 'subagent') return { text: CALL_ERRORS.notOffered, isError: true };

    const call = parsed.kind === 'action' ? { ...parsed, input: masked } : parsed;
    const reply = this.#reports.reply({ type: 'call', id, name, input: masked });
    return this.#silence.pauseFor(this.#ask(id, { type: 'CALL_TOOL', call, reply }));
  };

  async #isPermitted(asked: ToolCallUpdate): Promise<boolean> {
    // A team tool meets its gates when it is called.
    const judged = this.#isTeams(asked) ? null : judgedAs(this.#masked(asked));
    if (!judged) return true;

    const id = `ask_${randomUUID()}`;
    const digest = hash('sha256', JSON.stringify(judged), 'base64url').slice(0, 22);
    const call = { ...judged, kind: 'action' as const, id, digest, offered: true };

    const answer = this.#ask(id, { type: 'CALL_TOOL', call: { ...call, isOnlyAsked: true } });
    return !(await this.#silence.pauseFor(answer)).isError;
  }

  #isTeams(call: ToolCallUpdate): boolean {
    return namesATeamTool(
      call,
      this.#tools.map(({ name }) => name),
    );
  }

  #ask(id: string, request: Request): Promise<ToolOutput> {
    return new Promise((resolve) => {
      this.#asked.add(id);
      this.#context.agents.expect(id, resolve);
      this.#tell({ ...request, caller: { agent: this.#work.agent, replyTo: OUTSIDE, call: id } });
    });
  }

  /** Nothing of this prompt may be taken for part of the next. A failure to record ends the run. */
  #tell(signal: Signal): void {
    if (this.#isOver) return;
    if (signal.type === 'REPORTED' || signal.type === 'CALL_TOOL') this.#noteHeard();

    this.#context.tell([send(at.agentTurn(this.#work.agent), signal)]).catch(() => {});
  }

  #noteHeard(): void {
    const session = this.#unconfirmed;
    this.#unconfirmed = null;
    if (session !== null) this.#tell({ type: 'HEARD', session });
  }

  /** A program may leave a command's colours in its output, and they can split a secret. */
  readonly #mask = (text: string): string => {
    const { workspace } = this.#context;
    const masked = workspace.mask(text);
    const plain = lastState(masked);
    const plainMasked = plain === masked ? plain : workspace.mask(plain);

    return plainMasked === plain ? masked : plainMasked;
  };

  #masked<Value>(value: Value): Value {
    return JSON.parse(JSON.stringify(value), (_, part) =>
      typeof part === 'string' ? this.#mask(part) : part,
    );
  }
}

export async function promptProgram(work: Work, context: EffectContext): Promise<Signal> {
  const ending = await new Prompting(work, context).run().then(
    (text) => ({ text }),
    (error) => ({
      text: '',
      error: clip(context.workspace.mask(messageOf(error)), ERROR_CHARACTERS),
    }),
  );
  return context.signal.aborted ? { type: 'LOST' } : { type: 'PROMPTED', ...ending };
}
