import { existsSync, realpathSync } from 'node:fs';
import { isWithin } from '../../store/disk.ts';

const LINUX = {
  folders: ['/usr', '/etc', '/bin', '/sbin', '/lib', '/lib32', '/lib64'],
  // File modes would not keep these from a run as root.
  secrets: [
    ...['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-'],
    ...['/etc/ssh', '/etc/ssl/private', '/etc/environment'],
  ],
};

/** Not all of /System, whose Volumes hold the user's disk. Package managers keep databases in `var`. */
const macOs = () => ({
  folders: [
    ...['/usr', '/bin', '/sbin', '/private/etc', '/opt/homebrew', '/opt/local'],
    ...['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes'],
    ...['Apple', 'Developer', 'Frameworks', 'Java', 'Perl', 'Python', 'Ruby'].map(
      (name) => `/Library/${name}`,
    ),
    ...['/private/var/select', '/private/var/db/dyld', '/private/var/db/timezone'],
    '/Library/Preferences/com.apple.dt.Xcode.plist',
    ...xcodes(),
  ],
  secrets: [
    ...['/private/etc/master.passwd', '/private/etc/ssh', '/private/etc/ssl/private'],
    ...['/opt/homebrew/var', '/opt/local/var', '/usr/local/var'],
  ],
});

/** Apple's git, make and compilers load libraries from all over the selected Xcode. */
function xcodes(): string[] {
  return [process.env.DEVELOPER_DIR ?? '', '/var/db/xcode_select_link', '/Applications/Xcode.app']
    .filter((path) => existsSync(path))
    .flatMap((path) => /^.*?\.app(?=\/|$)/.exec(realpathSync.native(path)) ?? []);
}

const { folders, secrets } = process.platform === 'darwin' ? macOs() : LINUX;

/** Every sandbox can read these, but for `systemSecrets()`. */
export const SYSTEM_FOLDERS = [...folders, '/nix/store'];

export function systemSecrets(): string[] {
  return secrets.filter((path) => existsSync(path) && realpathSync.native(path) === path);
}

export function isSystem(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => isWithin(folder, path));
}
