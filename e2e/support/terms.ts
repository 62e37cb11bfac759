// Runs in Node.js and, bundled, in each browser.
import { stemmerFor, wordsIn } from '@blindkv/shared/records'

const TEXTS = {
  english: 'Running VOLCANOES, naïve cafe\u0301s and ﬁne Ｗｉｄｅ ½ 🌋',
  german: 'Die GROẞEN Straßen über Flüssen',
  turkish: 'İSTANBUL ışıkları Iğdır',
  russian: 'Ёлки и ВУЛКАНЫ Йошкар-Олы',
  arabic: 'البَرَاكِينُ والجبال ﷲ',
  tamil: 'எரிமலைகள்',
  none: 'ΟΔΥΣΣΕΎΣ 火山のマグマ ｶﾞｽ 화산 ज्वालामुखी ภูเขาไฟ הרי־געש 𝐀𐐀',
}

/** The terms of a few texts, and a digest of those of every character that has any. */
export async function terms() {
  const termsOf = (language, text) => wordsIn(text).map(stemmerFor(language)).join(' ')
  const characters = Array.from({ length: 0x20000 }, (_, point) => String.fromCodePoint(point))
  const all = new TextEncoder().encode(termsOf('none', characters.join(' ')))
  return {
    texts: Object.entries(TEXTS).map(([language, text]) => termsOf(language, text)),
    digest: new Uint8Array(await crypto.subtle.digest('SHA-256', all)).join(),
  }
}
