# The rule of each verdict. The page "Rules" prints this file, and `onevec_book.verdicts` applies it.
# Commit a rule before the run that it judges. `seen` says what was known when it was written.
# The groups are what an author asserts, what an author only plans or gives as background, and our own questions.
# `featured` rules are on the page "Findings". A `doubt` comes after the run, and can only make a verdict undecided.

asserted:
- id: frozen-baselines
  claim: Without fine-tuning, sentiment and acceptability stay near guessing
  source: BiVaSE, §7, §8
  chapter: 16_audit
  section: 2. The frozen baselines look undertrained
  featured: true
  measure: Test MCC of a converged probe on frozen BERT, on SST-2 and on CoLA.
  seeds: 1
  held: {below: 0.2}
  not_held: {above: 0.2}
  scores_known: true
- id: leak
  claim: The decoder learns of a sentence through $z$ alone
  source: BiVaSE, §3.1, which calls the loss a bound
  chapter: 16_audit
  section: 3. The decoder sees its target
  featured: true
  measure: >-
    Nats per dev sentence by which the training loss is lower than when each token is scored from the
    tokens before it, in BiVaSE and in the small VAE.
  seeds: 1
  held: {below: 0.1}
  not_held: {above: 0.1}
  seen: Earlier models had been measured so.
- id: trains-as-vae
  claim: A Transformer can be trained from scratch as a VAE
  source: BiVaSE, §4.1; the author accepts it in §8
  chapter: 15_controls
  section: A second attempt, with longer training
  featured: true
  measure: >-
    The small VAE's dev cross-entropy when each sentence is given another's $z$, over that with its
    own.
  seeds: 10
  held: {above: 2}
  not_held: {below: 1.1}
  seen: Earlier models had been measured so.
  second_attempt: &longer
    change: The small VAE trains for 2.5 times as many steps, and so does any model that it is compared with.
    seeds: 10
    seen: >-
      The first attempt, and the dev scores of two trial runs under another seed: this model, and a
      wider one on longer sentences. This model's ratio of cross-entropies was 3.9, and it led its
      untrained encoder by 0.07 on Tense in each language.
- id: tense
  claim: Pre-training teaches BiVaSE verb tense
  source: BiVaSE, §8
  chapter: 15_controls
  section: A second attempt, with longer training
  featured: true
  measure: The small VAE's lead over its untrained encoder, in frozen MCC on Tense, in each language.
  seeds: 10
  held: {above: 0}
  not_held: {below: 0.02}
  seen: One larger model had a clear lead in English, and none in Hungarian.
  second_attempt: *longer
- id: tense-easiest
  claim: Tense is the easiest of the four tasks
  source: BiVaSE, §7
  chapter: 15_controls
  section: Frozen probes
  featured: true
  measure: The small VAE's frozen MCC on Tense minus that on each other task, in each language.
  seeds: 10
  held: {above: 0}
  not_held: {below: 0.02}
  seen: Earlier models had been measured so.
- id: finetuning
  claim: Fine-tuning improves BiVaSE
  source: BiVaSE, §8
  chapter: 14_tables
  section: Fine-tuned
  featured: true
  measure: >-
    Its lead when fine-tuned over its own frozen score under the paper's protocol, in the mean test
    MCC of the eight tasks.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  seen: A BiVaSE of this size, trained on other text, had been scored so.
- id: translates
  claim: A Transformer can translate through one vector
  source: LARO, §11
  chapter: 09_laro
  section: A fair LARO
  featured: true
  measure: >-
    BLEU on Spanish Tatoeba of the warm LARO. That is the intact start from `distilroberta-base`, trained
    on Spanish at a learning rate of 5e-5, for at least ten times the tokens of the short warm starts.
  seeds: 1
  held: {above: 10}
  not_held: {below: 10}
  seen: &warm >-
    The threshold was set after the LARO from random weights had been scored, and stayed. The short warm
    starts' dev scores were known, and the best one's retrieval and cosines on the test sets.
- id: cosine
  claim: A cosine above 0.8 marks similar meaning
  source: LARO, §11
  chapter: 16_audit
  section: 6. A cosine threshold depends on the model
  featured: true
  measure: >-
    In the warm LARO, the share of Spanish paraphrases above 0.8, minus the share of unrelated pairs.
    LaBSE has to pass, or the rule would be unfair.
  seeds: 1
  held: {above: 0.5}
  not_held: {below: 0.5}
  seen: *warm

background:
- id: regularisation
  claim: A regularised latent space helps a frozen classifier
  source: BiVaSE, §4.1; the author rejects it in §8
  chapter: 15_controls
  section: Frozen probes
  featured: true
  measure: >-
    The small VAE's lead over the same model with $\beta = 0$, in the mean frozen MCC of the eight
    tasks.
  seeds: 10
  held: {above: 0}
  not_held: {below: 0.02}
  seen: Three seeds on other text had shown a small lead on Tense.
- id: finetuning-speed
  claim: Regularisation speeds up fine-tuning
  source: BiVaSE, §4.1
  chapter: 15_controls
  section: A second attempt, with longer training
  measure: >-
    The same lead after equal steps of fine-tuning on Tense, in the mean test MCC over both
    languages and every number of labels.
  seeds: 10
  held: {above: 0}
  not_held: {below: 0.02}
  seen: Three seeds on other text had shown no clear lead.
  second_attempt: *longer
- id: low-beta-and-free-bits
  claim: A low β and free bits each prevent posterior collapse
  source: BiVaSE, §3.1, §6.1
  chapter: 15_controls
  section: What prevents posterior collapse?
  measure: >-
    From $\beta = 1$ and no free bits throughout, one change at a time: $\beta = 0.26$, or
    $\lambda = 0.2$. What the change adds to the nats that a dev sentence loses when $z$ is shuffled.
  seeds: 3
  held: {above: 1}
  not_held: {below: 1}
  seen: The two had been tried only after two phases at a lower β.
- id: annealing
  claim: Annealing β prevents posterior collapse by itself
  source: BiVaSE, §3.1, §6.1
  chapter: 15_controls
  section: A second attempt at annealing
  measure: The same, where the one change is that $\beta$ rises to 1 through the four phases.
  seeds: 3
  held: {above: 1}
  not_held: {below: 1}
  seen: One run on other text, with free bits in its second phase, had all but collapsed.
  second_attempt:
    change: The same runs, under more seeds.
    seeds: 8
    seen: The first attempt.
- id: prior-samples
  claim: Samples from the prior decode to sentences
  source: BiVaSE, §3.1
  chapter: 16_audit
  section: Do samples from the prior decode to sentences?
  measure: >-
    The share of neighbouring words in BiVaSE's samples that occur together in the training text, on
    a scale where shuffled sentences have 0 and real ones 1.
  seeds: 1
  held: {above: 0.5}
  not_held: {below: 0.5}
  seen: A BiVaSE of this size, trained on other text, had been scored so.
- id: outliers
  claim: Ill-formed sentences lie far from the origin
  source: BiVaSE, §3.1
  chapter: 16_audit
  section: Do ill-formed sentences lie far from the origin?
  measure: >-
    The AUC with which BiVaSE's KL tells shuffled sentences, and unacceptable ones, from good ones of
    equal length, in each language. Guessing has 0.5.
  seeds: 1
  held: {above: 0.6}
  not_held: {below: 0.6}
  seen: A BiVaSE of this size, trained on other text, had been scored so.
- id: parallel-vae
  claim: A VAE on parallel sentences does not converge
  source: BiVaSE, footnote 14, which only reports that none was found to converge
  chapter: 10_vlaro
  section: Does a VAE on translations use its latent?
  measure: >-
    For translation with a KL term and no ranking, at the largest budget of the comparison of
    objectives: dev cross-entropy with another sentence's $z$, over that with its own.
  seeds: 3
  held: {below: 1.1}
  not_held: {above: 1.5}
  seen: With one seed and a quarter of that budget, the ratio had been 1.2.
- id: language-agnostic
  claim: LARO's vectors are language-agnostic
  source: LARO, §11
  chapter: 09_laro
  section: A fair LARO
  featured: true
  measure: >-
    The warm LARO's lead over character TF-IDF in finding translations, on Spanish Tatoeba and NTREX,
    into English and from it.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  seen: *warm
- id: zero-shot-warm
  claim: A frozen classifier carries over from English to Spanish
  source: LARO, §8.3
  chapter: 11_crosslingual
  section: The warm LARO's uses
  measure: >-
    A topic classifier learns from English. On the warm LARO's vectors, its lead in Spanish accuracy over
    the same classifier on character TF-IDF.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  seen: *warm
- id: zero-shot
  claim: From random weights too, a frozen classifier carries over to other languages
  source: LARO, §8.3
  chapter: 11_crosslingual
  section: A second attempt, by cross-validation
  measure: >-
    A topic classifier learns from English. Its lead in accuracy over the same classifier on
    character TF-IDF, in Spanish and in Hungarian.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  scores_known: true
  second_attempt:
    change: >-
      LARO is trained again by the same recipe, under a new seed. The test is a ten-fold
      cross-validation on the 800 sentences outside SIB-200's test split. Each fold is tested once, by
      a classifier that learns from eight folds in English and is chosen on the ninth.
    seeds: 1
    seen: >-
      The first attempt, which had used these sentences in English alone. An earlier bundled model's trials
      had cross-validated on them in English. We added this last fact after the run.
  doubt: >-
    The Spanish interval ends just below 0.02, and covers neither the seed nor the choice of folds.
- id: search
  claim: The vectors serve search across languages
  source: LARO, §2
  chapter: 11_crosslingual
  section: The warm LARO's uses
  measure: >-
    Spanish questions look for their English paragraph. The warm LARO's lead over character TF-IDF in
    mean reciprocal rank.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  seen: *warm
- id: xnli
  claim: The XNLI procedure measures alignment
  source: LARO, §10.1
  chapter: 16_audit
  section: 5. LARO's XNLI score has no negatives
  featured: true
  measure: The score that it gives an encoder with one vector for every sentence.
  seeds: 1
  held: {below: 0.5}
  not_held: {above: 0.5}
  scores_known: true

ours:
- id: competes
  claim: Once they converge, BERT and XLM-R stay below the paper's BiVaSE on English sentiment
  source: BiVaSE, Table 6; its §7 says that they did not converge
  chapter: 16_audit
  section: 1. Why did fine-tuned BERT fail on SST-2?
  featured: true
  measure: >-
    Test MCC of each baseline, fine-tuned on shuffled SST-2 at the paper's settings. The threshold is the
    paper's own score for BiVaSE.
  seeds: 3
  held: {below: 0.1137}
  not_held: {above: 0.1137}
  seen: One run of each, for one epoch, had scored about 0.8.
- id: order-bert
  claim: The order of the training file explains BERT's 0.106 on SST-2
  chapter: 16_audit
  section: 1. Why did fine-tuned BERT fail on SST-2?
  measure: >-
    Test MCC of BERT, fine-tuned on rows that are nearly sorted by label and read through a shuffle
    buffer of 512. Two epochs, batches of 64, one cycle to a learning rate of 3e-5, and the better of two
    checkpoints on dev. The control differs only in a full shuffle.
  seeds: 3
  held: {below: 0.3}
  not_held: {above: 0.3}
  seen: The same order had been tried on a linear head, and never on a whole encoder.
- id: order-xlm-r
  claim: The order of the training file explains XLM-R's 0 on SST-2
  chapter: 16_audit
  section: 1. Why did fine-tuned BERT fail on SST-2?
  measure: The same, for XLM-R.
  seeds: 3
  held: {below: 0.3}
  not_held: {above: 0.3}
  seen: The same order had been tried on a linear head, and never on a whole encoder.
- id: pipeline-baselines
  claim: A low learning rate and the sorted file reproduce the paper's frozen baselines
  chapter: 16_audit
  section: What made the paper's tables?
  measure: >-
    Test MCC of a frozen head at a peak learning rate of 1e-5, with SST-2 sorted, minus the paper's score.
    It is taken wherever we have the paper's checkpoint and data: BERT on CoLA and SST-2, and XLM-R on those and HuCOLA.
  seeds: 3
  held: {below: 0.1}
  not_held: {above: 0.1}
  seen: The heads' dev scores at that learning rate, under one seed and a full shuffle.
- id: pipeline-sampled
  claim: A head that reads a sampled $z$ lowers frozen BiVaSE's score
  chapter: 16_audit
  section: What made the paper's tables?
  measure: >-
    At a peak learning rate of 1e-2, the lead in test MCC of a head on the mean over a head on a sampled $z$,
    on Tense in each language.
  seeds: 3
  held: {above: 0}
  not_held: {below: 0.02}
  seen: The scores of heads on the mean. No head had read a sample.
- id: pipeline-finetuned
  claim: Those three faults explain fine-tuned BiVaSE's 0.114 on SST-2
  chapter: 16_audit
  section: What made the paper's tables?
  measure: >-
    Test MCC of our BiVaSE, fine-tuned on the sorted file at a peak learning rate of 1e-5, with a head that
    reads a sampled $z$. The threshold is that of the rules on the order of the file.
  seeds: 3
  held: {below: 0.3}
  not_held: {above: 0.3}
  seen: With none of the faults, it had scored 0.51.
- id: translation-over-reconstruction
  claim: Translating makes a better vector than rebuilding does
  chapter: 10_vlaro
  section: One change at a time
  featured: true
  measure: >-
    One encoder, tokenizer and corpus, and equal computation, at the largest of three budgets, which
    is that of at least 1,600 steps of translation. The lead of translation over reconstruction in
    the mean score on meaning: STS-B, XQuAD and SIB-200 in English, and Tatoeba and NTREX in Hungarian.
  seeds: 3
  held: {above: 0}
  not_held: {below: 0.02}
  seen: With one seed and a quarter of that budget, translation had scored 0.30 and reconstruction 0.18.
- id: decoder-for-meaning
  claim: Beside ranking, a decoder is worth its computation on meaning
  chapter: 10_vlaro
  section: One change at a time
  measure: In the same runs and by the same score, the lead of translation with ranking over ranking.
  seeds: 3
  held: {above: 0}
  not_held: {below: 0.02}
  seen: With one seed and a quarter of that budget, the lead had been −0.008.
- id: decoder-for-probes
  claim: Beside ranking, a decoder is worth its computation on BiVaSE's tasks
  chapter: 10_vlaro
  section: A second attempt on the probes
  measure: The same lead, in the mean frozen MCC of the eight tasks.
  seeds: 3
  held: {above: 0}
  not_held: {below: 0.02}
  seen: With one seed and a quarter of that budget, the lead had been 0.005.
  second_attempt:
    change: The same runs, under more seeds.
    seeds: 6
    seen: The first attempt.
- id: layernorm-order
  claim: The order of the LayerNorms harms LARO's stock warm start
  chapter: 09_laro
  section: The effect of each cause
  featured: true
  measure: >-
    Two orders crossed with learning rates of 5e-5 and 2e-4, for 500 steps each from `distilroberta-base`.
    Dev cross-entropy of the stock order minus that of the intact one, in nats per sentence, at each
    learning rate.
  seeds: 2
  held: {above: 1}
  not_held: {below: 1}
  seen: Trials of 100 steps had favoured the intact order at the lower learning rate.
- id: warm-start-rate
  claim: The higher learning rate harms the warm start too
  chapter: 09_laro
  section: The effect of each cause
  measure: In the same runs, under the intact order, dev retrieval accuracy at 5e-5 minus that at 2e-4.
  seeds: 2
  held: {above: 0}
  not_held: {below: 0.02}
  seen: Trials of 100 steps had favoured the lower learning rate.
- id: mean-pooling
  claim: From random weights, mean pooling aligns languages better than the first token
  chapter: 09_laro
  section: The first token, or the mean?
  measure: >-
    Two LAROs that differ in their pooling alone, on the warm LARO's pairs and for as many tokens. The lead
    of the mean in finding translations, on Spanish Tatoeba and NTREX, into English and from it.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  seen: A pilot with mean pooling had 0.85 on Spanish Tatoeba, where the LARO of seven languages has 0.66.
- id: kl-over-noise
  claim: The KL term gives a probe more than noise alone does
  chapter: 15_controls
  section: Frozen probes
  measure: >-
    The small VAE's lead, in the mean frozen MCC of the eight tasks, over a model with no KL term
    whose $z$ has the VAE's ratio of noise to signal.
  seeds: 10
  held: {above: 0}
  not_held: {below: 0.02}
- id: shifted
  claim: From random weights, LARO's languages are shifted, and not misaligned
  chapter: 11_crosslingual
  section: A second attempt, on a larger pool
  measure: >-
    On Spanish NTREX, accuracy into English once each language's mean vector is taken away, minus the
    plain accuracy from English. The means come from training text. Whitening and CSLS are reported
    beside it.
  seeds: 1
  held: {above: -0.1}
  not_held: {below: -0.1}
  seen: The two plain accuracies were 0.33 and 0.80. No correction had been tried.
  second_attempt:
    change: >-
      LARO is trained again by the same recipe, under a new seed. The 1,004 sentences of SIB-200, which
      come from news, travel guides and children's books, join those of NTREX in one pool.
    seeds: 1
    seen: >-
      The first attempt. LARO had not been asked to retrieve SIB-200's sentences. An earlier bundled model's
      trials had retrieved 800 of them in Hungarian. We added this last fact after the run.
  doubt: >-
    The second attempt only just clears the threshold. It has one seed, which its interval leaves out,
    and it includes the first attempt's sentences.
- id: ladder
  claim: More pre-training widens BiVaSE's lead over an untrained encoder
  chapter: 15_controls
  section: A second attempt, at one size
  measure: >-
    That lead, in the mean frozen MCC of the eight tasks, at the largest of three sizes and budgets
    minus the same at the smallest.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  seen: A model of width 96 had no lead, and one of width 256, on other text, had one on English Tense.
  second_attempt:
    change: >-
      The size stays, and only the budget grows. The small VAE that trains for 2.5 times its usual steps
      is compared with one that trains for a quarter as long as that, from the same starts.
    seeds: 10
    seen: >-
      The first attempt, the small VAE's scores at its usual budget, and the trial runs of the other
      second attempts. Two of the longer runs had begun to train, and none had been scored.
- id: rebuilds
  claim: The study's models give back an ordinary sentence
  chapter: 17_roundtrip
  section: 1. How well do our models rebuild a sentence?
  measure: >-
    The share of English NTREX sentences that come back exactly from their mean, for BiVaSE, LARO
    and the bundled V-LARO.
  seeds: 1
  held: {above: 0.5}
  not_held: {below: 0.5}
  seen: >-
    BiVaSE had rebuilt one of ten short sentences, and an earlier bundled model news at a BLEU of 2. V-LARO from
    random weights left this list, for its cost. The present bundled model came after the verdict.
- id: rotation
  claim: Writing and reading by rotation each help a model to rebuild a sentence
  chapter: 17_roundtrip
  section: 2. What does the work?
  featured: true
  measure: >-
    At equal computation and one width, the lead of the model with both rotations over each other
    wiring, BiVaSE's GRU included, in exact match on English Tatoeba.
  seeds: 3
  held: {above: 0}
  not_held: {below: 0.02}
  seen: >-
    Pilots with one seed had 97% with both rotations, 75% with reading alone and 29% with neither, on
    the same test. Writing alone and the GRU had not been tried.
- id: passes-paper
  claim: A laptop can pass the paper's own pre-training result
  chapter: 17_roundtrip
  section: 3. Can a laptop pass the paper's pre-training?
  measure: >-
    A rotary model with 768 dimensions, on BiVaSE's text, at its final $\beta$ and $\lambda$. Its dev
    cross-entropy over the paper's 14.15, and its clamped KL over the paper's 193.65. The paper's text differs.
  seeds: 1
  held: {below: 1}
  not_held: {above: 1}
  seen: >-
    A pilot had 13.3 at a clamped KL of 234, and three short runs on this dev set had 19 to 20 at 235 to 247.
- id: capacity
  claim: The tokens that a vector holds grow in step with its width
  chapter: 17_roundtrip
  section: 4. How many tokens does a vector hold?
  measure: >-
    The length at which half the rows of dev text come back exactly, without slots. Its ratio between
    each width of 256, 512 and 1,024 and half that width, where 2 is in proportion.
  seeds: 1
  held: {above: 1.5}
  not_held: {below: 1.5}
  seen: At a width of 1,024, short runs had held about 55 tokens. No other width had been measured so.
- id: wording-and-meaning
  claim: A vector that holds the wording holds the meaning
  chapter: 17_roundtrip
  section: 5. Does the wording hold the meaning?
  measure: >-
    The verbatim model's lead over character TF-IDF on XQuAD and SIB-200 in English, in retrieval on
    Hungarian Tatoeba, and in the mean frozen MCC of the eight tasks.
  seeds: 1
  held: {above: 0}
  not_held: {below: 0.02}
  seen: A rotary pilot that had learnt to translate found 1% of Tatoeba's translations.
