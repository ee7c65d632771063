import * as chrono from 'chrono-node';
import { DateTime, FixedOffsetZone, Info, type Zone } from 'luxon';
import parseDuration from 'parse-duration';

const EPOCH = /\|(\d{10})\b/;
const LEAD_IN =
  /\b(?:resets?|try again|retry|available again|renews?|refreshes|until)\b:?(?: (?:at|on)\b)? ?([^\n·∙]{1,80})/gi;
const HEADER = /\bretry-after: ?(\d+)\b/i;
const SPAN = /^(?:in|after) (?:about )?((?:[\d.]+ ?[a-z]+[ ,]*(?:and )?)+)/i;
const ZONE_NAME = /\b([A-Z][A-Za-z]+(?:\/[\w+-]+){1,2})/;
const ZONE_OFFSET = /\b(?:UTC|GMT)([+-]\d{1,2}(?::\d\d)?)?/;
const LANGUAGES = [chrono.en, chrono.pt, chrono.es, chrono.de, chrono.fr, chrono.ja];
/** Times are printed to the minute or the hour, so one that has only just passed does not mean tomorrow. */
const JUST_PASSED = { minutes: 10 };

/** When the limit in an error message lifts. A time without a zone is in `localZone`, that of the agent's process. */
export function readResetTime(message: string, now: number, localZone: string | undefined): number | null {
  const epoch = EPOCH.exec(message)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const seconds = HEADER.exec(message)?.[1];
  if (seconds) return now + Number(seconds) * 1000;
  for (const [, phrase = ''] of message.replace(/[\u00a0\u202f]/g, ' ').matchAll(LEAD_IN)) {
    const span = SPAN.exec(phrase)?.[1];
    const ms = span ? parseDuration(span) : null;
    const time =
      ms === null
        ? readMoment(phrase, DateTime.fromMillis(now, { zone: zoneOf(phrase, localZone) }))
        : now + Math.round(ms);
    if (time !== null) return time;
  }
  return null;
}

function zoneOf(phrase: string, localZone: string | undefined): Zone {
  const offset = ZONE_OFFSET.exec(phrase);
  const names = [ZONE_NAME.exec(phrase)?.[1], offset && `UTC${offset[1] ?? ''}`, localZone];
  return (
    names.flatMap((name) => (name ? Info.normalizeZone(name) : [])).find((zone) => zone.isValid) ??
    Info.normalizeZone('system')
  );
}

function readMoment(phrase: string, now: DateTime): number | null {
  const text = phrase
    .replace(ZONE_NAME, '')
    .replace(ZONE_OFFSET, '')
    .replace(/(\p{L})\. de /u, '$1 de ');
  const reference = { instant: now.minus(JUST_PASSED).toJSDate(), timezone: now.offset };
  // Only a date or a time that opens the phrase: "try again in a moment. If it persists…" names none.
  const readings = LANGUAGES.flatMap((language) => language.parse(text, reference, { forwardDate: true })).filter(
    ({ index, start }) =>
      index <= 1 && (start.isCertain('hour') || start.isCertain('day') || start.isCertain('weekday')),
  );
  // Take the language that parses the longest part of the phrase. English wins a tie.
  const start = readings.sort((a, b) => b.text.length - a.text.length)[0]?.start;
  if (!start) return null;
  // For a time such as "5 PM PST", today or tomorrow must be decided in that zone.
  const offset = start.isCertain('timezoneOffset') ? start.get('timezoneOffset') : null;
  if (offset !== null && offset !== now.offset)
    return readMoment(phrase, now.setZone(FixedOffsetZone.instance(offset)));

  // chrono knows offsets but not zones, and the offset may change before the reset.
  const part = (name: chrono.Component): number => start.get(name) ?? 0;

  const clock = start.isCertain('hour') ? { hour: part('hour'), minute: part('minute'), second: part('second') } : {};
  const moment = DateTime.fromObject(
    { year: part('year'), month: part('month'), day: part('day'), ...clock },
    { zone: now.zone },
  );
  // A date without a year that lies almost a year ahead is one that has just gone by.
  const isStale = !start.isCertain('year') && moment > now.plus({ years: 1, days: -7 });
  return moment.isValid ? moment.minus({ years: isStale ? 1 : 0 }).toMillis() : null;
}
