import { setTimeout as sleep } from 'node:timers/promises';
import { exitCodeOf, openHistory, type Status } from '../../index.ts';
import { report } from '../output/report.ts';
import { print } from '../output/text.ts';
import { whereaboutsOf } from '../output/whereabouts.ts';
import { exitCodeAfter, SIGNALS, type Signal } from '../signals.ts';
import { Controls } from './controls.ts';
import { readKeyboard } from './keyboard.ts';
import { wrap } from './lines.ts';
import { offerToContinue } from './offer.ts';
import { type Launch, Session } from './session.ts';
import { askForTrust } from './trust.ts';
import { show } from './view.ts';

/** How long leaving waits for a message that was only just sent. */
const SENDING_MS = 1_000;

/**
 * Ink draws nothing live if it finds `CI` set, even on a terminal, and React is slow and keeps
 * every render's timings unless it finds `production`. Both look once, as they load.
 */
async function loadScreen() {
  const overrides = { CI: 'false', CONTINUOUS_INTEGRATION: 'false', NODE_ENV: 'production' };
  const real = { ...process.env };

  Object.assign(process.env, overrides);
  try {
    return await import('./screen.tsx');
  } finally {
    for (const name of Object.keys(overrides)) delete process.env[name];
    Object.assign(process.env, real);
  }
}

async function begin(launch: Launch, session: Session, controls: Controls): Promise<void> {
  if (launch.continue) return session.continue(launch.continue);
  if (launch.resume) {
    await session.open(launch.resume);
    return session.note(`Resumed ${launch.resume}.`, 'dim');
  }

  if (!launch.trust && !(await askForTrust(controls))) return;

  await session.introduce(process.stdout.columns);
  if (!launch.goal) return offerToContinue(session, controls);

  controls.remember(launch.goal);
  await session.say('lead', launch.goal);
}

/** Resolves when the user leaves or the run is over, with the exit code of a signal if one came. */
function departure(session: Session, controls: Controls): Promise<number | undefined> {
  return new Promise((resolve) => {
    const on = (signal: Signal) => () => resolve(exitCodeAfter(signal));

    for (const signal of SIGNALS) process.on(signal, on(signal));
    process.stdin.on('end', on('SIGHUP')).on('error', on('SIGHUP'));
    controls.on('exit', (how) => (how === 'interrupt' ? on('SIGINT')() : resolve(undefined)));
    session.on('over', () => resolve(undefined));
  });
}

async function save(session: Session, controls: Controls): Promise<Status | undefined> {
  controls.dismiss();
  await Promise.race([controls.settled, sleep(SENDING_MS, undefined, { ref: false })]);

  // A run that was still starting has to be saved too.
  const status = await session.leave();
  await controls.settled;
  return (await session.leave()) ?? status;
}

/** The interactive terminal, from its first screen to the exit code. */
export async function openTerminal(launch: Launch): Promise<void> {
  const { stdin, stdout } = process;
  const session = new Session(launch);
  const controls = new Controls(session, await openHistory());

  // What cannot start says so before the screen is taken.
  if (!launch.resume && !launch.continue) await session.preview();

  const { Screen } = await loadScreen();
  const leaving = departure(session, controls);
  const read = () => readKeyboard(stdin, stdout, (stroke) => controls.press(stroke));
  const view = show(session, controls, new Screen(stdout), stdout);
  let stopReading: (() => void) | undefined = read();

  controls.aside = async (work) => {
    stopReading?.();
    view.hide();
    return work().finally(() => {
      // The user may have left meanwhile.
      stopReading &&= read();
      view.reveal();
    });
  };

  const begun = begin(launch, session, controls);
  controls.perform(() => begun.catch(() => {}));

  let signalCode: number | undefined;
  let status: Status | undefined;
  try {
    signalCode = await Promise.race([leaving, begun.then(() => leaving)]);
  } finally {
    stopReading();
    stopReading = undefined;
    status = await save(session, controls).finally(view.close);
  }

  if (status?.outcome) {
    const text = report(status, await whereaboutsOf(status));
    print(wrap(`\n${text}`, stdout.columns).join('\n'));
  } else if (status) print(`\nSaved. \`partitur resume ${status.run}\` comes back here.`);
  process.exitCode = signalCode ?? (status?.outcome ? exitCodeOf(status) : 0);
}
