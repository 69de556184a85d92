"""The formats and methods that end each command's `--help`. The manual refers to them, and does not repeat them."""

SCORE = """\
A folder is searched at every depth for audio and video extensions, in sorted order, leaving out hidden files. A file
that is named directly is tried whatever its extension. With --transcripts, a recording that has no text beside it is
recognised. Each job holds a copy of the speech model. Results go to standard output, and progress to standard error.

texts:
  A transcript or passage is read as it would be said: numbers, years, money, times and units are written out, and
  initials are read as letters or as a word, whichever fits the sound. Letter case and accents do not matter.
  Um, uh, er, erm, hmm, mm, ah and eh are fillers. Tags such as [noise], <unk> and (laughs), other scripts, and words
  of over 45 letters are left out. A word that the dictionary lacks is guessed from its stem, parts or spelling.

TextGrid tiers:
  words, syllables, phones   intervals; phones are ARPAbet, and a syllable shows its vowel
  stress, tones              points: 1 in each stressed vowel, and the boundary tone at the end of each phrase
  pauses, chunks             intervals: "within phrase" or "between phrases"; numbered
  fillers, repeats           intervals: "filled_pause", and "repeat" over the abandoned words
  Without --overwrite the command stops before it starts if a TextGrid exists, as it may hold your edits.

exit status:
  0 every file was scored or unscorable; 1 a file failed, or the command could not start; 2 a wrong option;
  130 Ctrl-C; 141 the output was closed
"""

_RATING_COLUMNS = """\
  rating         the delivery rating; or delivery, prosodic, score, band, cefr, or the column named by --rating
  fluency, intonation, rhythm, pronunciation
                 optional ratings
  rater          who gave them; or reviewer, examiner, marker. Several raters may have "rating 1", "rating 2" and so on,
                 named by "rater 1", "rater 2"
  groups, for fairness reports: gender, sex, age, l1, first_language, native_language, accent, country, region, group,
                 group_NAME, or any named by --group

The table may be .xlsx with one visible sheet of ratings, or a CSV as a spreadsheet saves it: commas, semicolons, tabs
or |; a decimal point or comma; any letter case; title rows and empty rows. Text is read by its byte order mark, or else
as UTF-8, or else as Windows-1252. A row with no rating is passed over. The file may have up to 50 MB, and a workbook
100 MB unpacked. A scale's step must divide it. CEFR ratings are A1 to C2, which count as 1 to 6; "B2+" is refused.
"""

IMPORT_RATINGS = f"""\
columns:
  response       the response's id; or id, response_id. Or test_taker, with item and sitting as needed to single it out
  note           up to 5,000 characters; or notes, comment, remark
{_RATING_COLUMNS}
An import has at most 50,000 rows and 1,000 raters. A rater's name is matched without regard to case or spacing, and
one that matches a login on the team is that login. A later rating takes over from an earlier one, unless only the
earlier one was blind. Numbered columns with no rater's name cannot take over from another file's ratings.
--undo deletes an import's ratings and new raters, and restores the groups and the scale that it changed. If a later
import kept its subscores or notes, undo that one first.
"""

_RATED_FOLDER = f"""\
A rated folder's table is labels.csv, labels.xlsx, its only CSV, or the file that you name, with up to 500,000 rows.
A ratings.csv beside it, with file, rater and the ratings, adds what each rater said.

columns:
  file           the recording, relative to the table; or path, filename, audio, recording
  speaker        who is speaking, which train needs; or test_taker, candidate, student
  split, text    see --split and --text
{_RATING_COLUMNS}"""

TRAIN = f"""\
{_RATED_FOLDER}
Training needs 20 responses by 5 speakers, and refuses ratings that fall as the default model's scores rise. Many
responses by one speaker weigh less than as many by different speakers. The evidence comes from five-fold
cross-validation that keeps each speaker's responses together, and the 90% interval is sized on those held-out errors.
`prosodist evaluate --help` defines the statistics, and `prosodist models PLATFORM add FILE` stores a model file.
"""

EVALUATE = f"""\
{_RATED_FOLDER}
Without --scale, ratings that all lie in the lower half of the model's scale are taken to be on another scale. Across
two scales the report gives only correlations, the drop in r, group differences and the raters' own agreement.

statistics:
  They follow RSMTool, and are null where undefined. H is the raters' median, or the table's final rating, and M is the
  machine's score. Per test-taker, each is averaged. Rated responses with no score are counted by reason, and left out.
  exact, adjacent  the share where H and M round to the same point of the scale, or to points at most one step apart.
                   Halves round up, as levels do, whereas RSMTool rounds them to even
  human-human      first against second ratings, in the order of the raters' names; with more raters, the mean over the
                   pairs of the first five. For the drop, the machine is compared with single ratings too
  PRMSE            1 - MSE / variance, for the score that raters would give without error. It can exceed 1 if few
                   responses are rated twice, or if the same raters rate everything and differ in severity
  intervals        95%, from resampling test-takers 1,000 times, or as few as 200 in a large sample. They need five
                   test-takers. "met" and "missed" refer to the estimate, and not to its interval
  groups           each needs five test-takers, and the 20 largest of each kind are shown. An age becomes child (under
                   18) or adult
  severity         the mean points by which a rater falls below the other raters of the same responses
  clusters         raters grouped by their kappa over at least 10 shared responses (Liscombe, 2007, section 5.6)
No report names a test-taker or a response.
"""

RESCORE = """\
A response is out of date if it has another model's score, earlier levels, or an earlier version of the analysis or
features. One that needs a new analysis is queued, and the run does not wait for it. If its audio is gone, its stored
features are used where the model can read them. A response refused for too little speech is scored once it meets the
platform's minimum, but raising the minimum never withdraws a score.

Each batch of 500 is saved with the run's position. The scheduler, or the next rescore, resumes a run that was killed,
but not one that was stopped with Ctrl-C. Activating another model makes a run start over. This command refuses to
start while another run is under way, except with --dry-run. It exits with 1 if a run failed or met a fault.
"""

FIT_DETECTORS = """\
Put each TextGrid beside the recording of the same name. Tier names may be in any letter case.

tiers:
  tones, tone or tobi    pitch accents such as H*, and boundary tones: L-H%, or L- followed by H%. A phrase accent
                         alone, *? and HiF0 are ignored
  words (optional)       the transcript; or text, orthographic, orthography, ortho, transcript, word
  stress (optional)      1, 2, s or * on each stressed syllable. Without it, syllables with a pitch accent are stressed

A label goes to the nearest of Prosodist's own syllables within 0.2 s. A recording is left out if over a quarter of its
labels find none. To build a corpus, write TextGrids with `score --textgrid`, and correct those three tiers in Praat.

The classifiers follow chapter 25 of Liscombe (2007), with random forests for its trees, and function or content word
for its parts of speech. Precision, recall and F come from five-fold cross-validation that holds out whole folders. With
only one folder, recordings are held out, and the figures will flatter the detectors on new speakers.
"""

ANALYSE = """\
An utterance ends at a pause of over 0.5 s, or of over 0.15 s after a sentence. Speakers are not told apart. Each has
start, end, text and the results below, which are null where they cannot be measured. A file that cannot be analysed has
an error and null utterances, and makes the exit status 1.

mood:
  mood is declarative, interrogative, imperative or other. A question's question_form is particle, tag, wh, yes_no,
  declarative or alternative. They come from English word lists and from a final high rise, which on over eight words is
  taken for uptalk. Statements with uptalk or a fall-rise are often called questions.

intonation:
  targets are MOMEL's pitch targets, each with a time, hz and an INTSINT tone: Top, Mid, Bottom, Higher, Lower,
  Upstepped, Downstepped or Same. key_hz and span_octaves are those that fit best. error_semitones is the RMS distance
  from the spline to the voiced frames, and tones_error_semitones the same for targets rebuilt from the tones.

particles:
  Each filler or hum of up to 2 s has a type, contour and meaning, by the rules of Lotz, Siegert and Wendemuth: DP2
  level (thinking), DP3 fall (finalisation), DP4 fall-rise (confirmation), DP5 rise-fall (decline), DP6 wave (positive
  assessment) or DP7 rise (request to respond). The meanings were established for German, and may not hold in English.

features, where STAT is min, max, mean, median, sd or range:
  pitch_STAT                  semitones above 100 Hz, with the top and bottom 2% clipped
  pitch_slope, _curve, _speed linear and quadratic trend, and mean absolute change, per second
  pitch_rising_share          the share of steps that rise
  pitch_end_*                 the last 200 ms; _height is against the median
  pitch_rise_*, pitch_fall_*  edges of at least a semitone
  loudness_*                  decibels, with the recording brought to a standard level; _end_* is the last 200 ms
  timing_*                    the length, pauses and stretches of voicing, in seconds. _phonation_share is the time
                              outside pauses, and _voiced_share the part of that which is voiced
  voice_f1_* to voice_f3_*    formants in hertz. All voice features use the first 30 s
  voice_jitter, _shimmer      Praat's local jitter and shimmer, as fractions
  voice_tilt                  decibels in 1-4 kHz against 50-1,000 Hz

predictions:
  Each classifier gives labels, and scores from 0 to 1 that rank them but are not probabilities. It gives one of its
  labels to any speech. --baseline needs eight or more utterances by the speaker, in about the training mix of labels. A
  recording is not its own baseline, as someone who is angry throughout would seem average. The service uses none.
"""

TRAIN_CLASSIFIER = """\
columns, for up to 20,000 rows and 50 labels:
  file         the recording, relative to the table
  label        one label, or several joined by |, ; or a comma. A row without one is skipped
  start, end   optional seconds in the recording
  speaker      optional, but the only way to figures that hold for new speakers
  dialogue     optional; turns follow the table's order, or the clock if they share a recording
  role         optional, such as tutor or student
  text         optional, in place of the recognised words. analyse recognises them, so it may do worse than the report

feature sets, which are tested alone and saved together:
  prosodic     the features of analyse, the course of pitch and loudness, and the first and last INTSINT tones
  lexical      words and word pairs
  encoder      two low layers of the speech model, which carry some of the wording too

Up to three ridge models vote. The report holds out whole speakers in up to ten folds, and takes context from predicted
labels. With about eight clips a speaker, a second set of models is fitted for `analyse --baseline`. --per-speaker fits
shallow trees, as Pon-Barry and Nelakurthi do, and reports the cues that are at the root of two thirds of a speaker's
trees. A classifier whose label is a common word for an emotion or for certainty is switched off in the service,
whatever its --task. One that can no longer read the features asks to be trained again.
"""
