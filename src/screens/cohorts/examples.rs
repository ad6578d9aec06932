use crate::screens::Example;
use crate::screens::sources::{CROHN_SOURCE, MCMC_NOTE, SPONDYLITIS_SOURCE, TIPMAP_SOURCE};

pub const EXAMPLES: &[Example] = &[
    Example::new("ages", "Four age cohorts", "axis=Log+clearance+ratio+θ", "The noisiest cohort moves most."),
    Example::new(
        "liver",
        "Liver transplantation",
        "label=Heffron+2003&label=Gibelli+2004&label=Schuller+2005&label=Ganschow+2005&label=Spada+2006&label=Gras+2008\
         &est=-2.3097&est=-0.4595&est=-2.3026&est=-1.7579&est=-1.2585&est=-2.4179\
         &se=0.5995&se=0.5564&se=0.8803&se=0.4559&se=0.642&se=1.5288&estimand=effect&mu_sd=4&axis=Log+odds+ratio+of+acute+rejection",
        "Six small paediatric studies, none convincing alone.",
    )
    .from("Crins et al. 2014, Pediatric Transplantation 18:839; figures read in Röver 2020, Journal of Statistical Software."),
    Example::new(
        "famotidine",
        "Famotidine by age",
        "label=0–1+month&label=0–3+months&label=3–12+months&label=1–11+years&label=11–15+years&label=Adults\
         &est=-2.137&est=-1.6&est=-0.77&est=-0.783&est=-0.775&est=-1.002&se=0.139&se=0.114&se=0.102&se=0.129&se=0.117&se=0.087\
         &x=-1.38&x=-0.9&x=-0.2&x=0.78&x=1.11&x=1.6&axis=Log+clearance+in+L/h/kg&x_name=Log₁₀+of+age+in+years",
        "Neonates are not exchangeable with the rest. The rows come from different studies.",
    )
    .from("US prescribing information for famotidine, Table 6; logs derived from its means and SDs."),
    Example::new(
        "schools",
        "Eight schools",
        "label=A&label=B&label=C&label=D&label=E&label=F&label=G&label=H\
         &est=28.39&est=7.94&est=-2.75&est=6.82&est=-0.64&est=0.63&est=18.01&est=12.16\
         &se=14.9&se=10.2&se=16.3&se=11&se=9.4&se=11.4&se=10.4&se=17.6\
         &mu_sd=50&tau_prior=half-cauchy&tau_scale=25&sd_weak=50&axis=Points+gained+by+coaching",
        "Sampling error alone could give this scatter, so the schools are shrunk strongly.",
    )
    .from("Rubin 1981, Journal of Educational Statistics 6:377; figures read in the bayesmeta vignette."),
    Example::new(
        "spondylitis",
        "Spondylitis: eight placebo arms",
        "outcome=binomial&r=23&r=12&r=19&r=9&r=39&r=6&r=9&r=10&n=107&n=44&n=51&n=39&n=139&n=20&n=78&n=35\
         &mu_sd=2&tau_scale=1&sd_weak=2&axis=Responders+on+placebo",
        "These 513 patients give a MAP prior with an effective sample size under 40.",
    )
    .from(SPONDYLITIS_SOURCE)
    .with_published_values(
        &[
            ("A new cohort’s mean", "25.5%", "{new.rate.mean}"),
            ("Its median", "24.7%", "{new.rate.median}"),
            ("Its interval", "10.6% to 46.1%", "{new.rate.lower} to {new.rate.upper}"),
            ("Median of τ", "0.359", "{tau.median}"),
            ("Effective sample size (ESS)", "38", "{fitted.ess:s}"),
        ],
        MCMC_NOTE,
    ),
    Example::new(
        "sarcoma",
        "Ten sarcomas, under EXNEX",
        "outcome=binomial&label=Angio&label=Ewing&label=Fibro&label=Leiomyo&label=Lipo&label=MFH&label=Osteo\
         &label=MPNST&label=Rhabdo&label=Synovial&r=2&r=0&r=1&r=6&r=7&r=3&r=5&r=1&r=0&r=3\
         &n=15&n=13&n=12&n=28&n=29&n=29&n=26&n=5&n=2&n=20&mu_mean=-1.735&mu_sd=2.617&tau_scale=1\
         &p_ex=0.5&nex_mean=-1.734&nex_sd=2.795&sd_weak=2&target=2&axis=Responders+to+imatinib",
        "With 0 responders of 13, Ewing’s sarcoma may be non-exchangeable.",
    )
    .from("Chugh et al. 2009, J Clin Oncol 27:3148; model of Neuenschwander et al. 2016; read in the bhmbasket vignette.")
    .with_published_values(
        &[
            ("Angio", "15.1%", "{cohort.1.rate.mean}"),
            ("Ewing", "5.3%", "{cohort.2.rate.mean}"),
            ("Fibro", "12.7%", "{cohort.3.rate.mean}"),
            ("Leiomyo", "18.9%", "{cohort.4.rate.mean}"),
            ("Lipo", "20.5%", "{cohort.5.rate.mean}"),
            ("MFH", "13.1%", "{cohort.6.rate.mean}"),
            ("Osteo", "17.7%", "{cohort.7.rate.mean}"),
            ("MPNST", "17.9%", "{cohort.8.rate.mean}"),
            ("Rhabdo", "13.0%", "{cohort.9.rate.mean}"),
            ("Synovial", "15.7%", "{cohort.10.rate.mean}"),
        ],
        MCMC_NOTE,
    ),
    Example::new(
        "infections",
        "Infections at five sites",
        "outcome=poisson&events=14&events=0&events=31&events=9&events=4&exposure=22.5&exposure=4&exposure=61\
         &exposure=10.2&exposure=15&mu_sd=2&tau_scale=1&sd_weak=2&target=4&axis=Infections+per+person-year",
        "No events in four years is weak evidence of a low rate.",
    ),
    Example::new(
        "crohn",
        "Crohn’s disease: six placebo arms",
        "est=-51&est=-49&est=-36&est=-47&est=-90&est=-54&se=10.2298&se=6.83013&se=4.85899&se=19.6774&se=17.6&se=11.555\
         &estimand=arm&sigma=88&mu_sd=88&tau_scale=44&sd_weak=88&nex_sd=88&axis=Change+in+score+on+placebo",
        "These 671 patients give a MAP prior with an effective sample size of about 40.",
    )
    .from(CROHN_SOURCE)
    .with_published_values(&[("A new cohort’s mean", "−50", "{new.mean:s}"), ("Its SD", "19.3", "{new.sd}"), ("Effective sample size (ESS)", "39", "{fitted.ess:s}")], MCMC_NOTE),
    Example::new(
        "adults",
        "Three trials in adults",
        "est=1.16&est=1.43&est=1.59&se=0.46&se=0.35&se=0.28&estimand=effect&sigma=5.42&mu_sd=5.42&tau_scale=0.33875&sd_weak=5.42\
         &nex_sd=5.42&axis=Treatment+effect",
        "They agree, so they give children a narrow prior.",
    )
    .from(TIPMAP_SOURCE),
    Example::new(
        "tau-small",
        "Warning: τ small",
        "est=0.9&est=0.1&est=-0.6&est=0.5&est=-0.3&se=0.2&se=0.2&se=0.2&se=0.2&se=0.2&tau_scale=0.03",
        "A tight prior holds τ down although the cohorts plainly differ.",
    ),
    Example::new(
        "tau-boundary",
        "Warning: τ at its limit",
        "panel=spread&est=0.6&est=0.1&est=-0.4&est=0.45&est=-0.3&est=0.2&est=-0.5&est=0.7\
         &se=0.1&se=0.1&se=0.1&se=0.1&se=0.1&se=0.1&se=0.1&se=0.1&tau_prior=uniform&tau_scale=0.25",
        "The data support a larger τ than its prior allows.",
    ),
    Example::new(
        "prior-sensitive",
        "Warning: the prior decides",
        "panel=sensitivity&est=1&est=0.05&est=0&se=0.35&se=0.08&se=0.08&tau_scale=0.2",
        "With three cohorts, the prior’s scale settles how far the odd one moves.",
    ),
    Example::new(
        "age-trend",
        "Warning: an age trend",
        "panel=checks&est=0.6&est=0.45&est=0.44&est=0.25&est=0.22&est=0.06&est=0.02\
         &se=0.08&se=0.08&se=0.08&se=0.08&se=0.08&se=0.08&se=0.08&x=1&x=3&x=5&x=7&x=9&x=11&x=13",
        "Cohorts that line up by age are not exchangeable until the trend is in the model.",
    ),
];
