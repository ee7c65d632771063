/** Compares the numbers of two versions such as "2.1.10". What follows a hyphen is ignored. */
export function isOlder(version: string, than: string): boolean {
  const numbers = (text: string): string => text.replace(/-.*/, '');
  return numbers(version).localeCompare(numbers(than), 'en', { numeric: true }) < 0;
}
