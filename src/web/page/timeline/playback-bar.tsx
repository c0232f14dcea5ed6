import { ACTIVITIES } from '../model/run-index.ts';
import { usePage } from '../page.ts';
import { IconButton } from '../parts/controls.tsx';
import { duration, number } from '../parts/format.ts';

const LEGEND = {
  model: 'model',
  tool: 'tools, checks',
  git: 'worktree, merge',
  waiting: 'waiting',
};

export function PlaybackBar() {
  const { player, frame, length, mode, speed, opening, showsTimeline, choose } = usePage();
  const isMoving = mode === 'playing' || (mode === 'following' && player.isGrowing);
  const toLatest = () => player.seek(Number.POSITIVE_INFINITY);

  return (
    <div className="playback-bar">
      <div className="buttons">
        <IconButton icon="first" label="First commit (Home)" onClick={() => player.seek(1)} />
        <IconButton icon="back" label="Back (←)" onClick={() => player.step(-1)} />
        <IconButton
          icon={isMoving ? 'pause' : 'play'}
          label={isMoving ? 'Pause (Space)' : 'Play (Space)'}
          onClick={() => player.togglePlay()}
        />
        <IconButton icon="forward" label="Forward (→)" onClick={() => player.step(1)} />
        <IconButton icon="last" label="Latest commit (End)" onClick={toLatest} />
        <button type="button" className="speed" title="Speed" onClick={() => player.changeSpeed()}>
          {speed}×
        </button>
      </div>

      <span className="figure">
        {opening.counterexample ? 'Step' : 'Commit'} <b>{number(frame.seq)}</b> of {number(length)}
      </span>
      {!opening.counterexample && (
        <span className="figure" title={new Date(frame.commit.time).toLocaleString()}>
          {duration(frame.commit.clock, true)}
        </span>
      )}
      {player.isGrowing && (
        <button
          type="button"
          className="live"
          aria-pressed={mode === 'following'}
          onClick={toLatest}
        >
          {mode === 'following' ? 'Live' : 'Back to live'}
        </button>
      )}

      <span className="grow" />
      {showsTimeline && (
        <ul className="legend" aria-label="Legend">
          {ACTIVITIES.map((activity) => (
            <li key={activity} data-activity={activity}>
              {LEGEND[activity]}
            </li>
          ))}
          <li data-activity="mail">mail</li>
        </ul>
      )}
      <IconButton
        icon="timeline"
        label="Hide or show the timeline (s)"
        onClick={() => choose({ showsTimeline: !showsTimeline })}
      />
    </div>
  );
}
