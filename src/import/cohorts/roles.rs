//! The headings that metafor, meta, broom, RevMan, JASP and Stata write, and those that people type.

use crate::import::Role;
use crate::import::heading::Arm::{Control, Treated};
pub use crate::import::precision::{LOWER_LIMIT, PATIENT_SD, SAMPLE_SIZE, UPPER_LIMIT};

pub const LABEL: Role = Role::text(
    "Name",
    "label study cohort group studlab slab name trial agegroup author authors term site centre center subgroup \
     studyorsubgroup studyname studyid metastudylabel id subject",
);
/// A column that divides each study's rows, such as its arms or its analyses.
pub const STRATUM: Role = Role::text("Arm or analysis", "");
pub const ESTIMATE: Role = Role::number(
    "Estimate",
    "est estimate yi te es effect effectsize effectestimate treatmenteffect md smd wmd meandifference difference diff \
     rd hedgesg cohensd coef coefficient beta metaes givmean | y mean mi b",
)
.with_keywords("estimate mean effect difference change");
pub const LOG_RATIO: Role = Role::number(
    "Log of a ratio",
    "logor lnor logrr lnrr loghr lnhr logratio logoddsratio logriskratio loghazardratio lograteratio",
);
pub const RATIO: Role = Role::number(
    "Ratio",
    "or rr hr irr gmr aor ahr ratio relativerisk expcoef",
)
.with_keywords("ratio");
pub const STANDARD_ERROR: Role = Role::number(
    "Standard error",
    "se sei stderror stderr standarderror sete sem sees metase givse secoef selog seln selogor selnor selogrr selnrr \
     seloghr selnhr | sigma s",
)
.with_keywords("se sem stderr error selog seln");
pub const RATIO_STANDARD_ERROR: Role = Role::number("Standard error of the ratio itself", "");
pub const VARIANCE: Role =
    Role::number("Variance", "vi variance var").with_keywords("variance var");
pub const COVARIATE: Role = Role::number("Covariate", "x age covariate | meanage medianage");
pub const EVENTS: Role = Role::number(
    "Number of responders or events",
    "r responders responder responses response successes events event cases deaths failures count xi | resp",
)
.with_keywords("responders responses response events cases deaths");
pub const NON_EVENTS: Role = Role::number(
    "Number of non-responders",
    "nonresponders nonresponder nonresponse nonresponses noresponse nonevents noevent noevents noncases",
);
pub const EXPOSURE: Role = Role::number(
    "Exposure",
    "exposure personyears patientyears persontime pyears py pyrs ti timeatrisk personmonths patientmonths patientdays persondays | time years",
)
.with_keywords("exposure years");

pub const EVENT_STEMS: &str = "event events ev cases r x deaths responders";
pub const SIZE_STEMS: &str = "n total size patients";
const NON_EVENT_STEMS: &str = "nonevents noevent noevents noncases nonresponders";
pub const MEAN_STEMS: &str = "m mean meanchange";
const EXPOSURE_STEMS: &str = "time exposure py personyears patientyears persontime";

/// Each pair has the treated arm first, and then the control arm.
pub const ARM_EVENTS: [Role; 2] = [
    Role::number("Treated events", "ai x1i tpos a").with_arm(Treated, EVENT_STEMS),
    Role::number("Control events", "ci x2i cpos c").with_arm(Control, EVENT_STEMS),
];
pub const ARM_NON_EVENTS: [Role; 2] = [
    Role::number("Treated without the event", "bi tneg").with_arm(Treated, NON_EVENT_STEMS),
    Role::number("Controls without the event", "di cneg d").with_arm(Control, NON_EVENT_STEMS),
];
pub const ARM_SIZE: [Role; 2] = [
    Role::number("Treated patients", "n1i ne nt").with_arm(Treated, SIZE_STEMS),
    Role::number("Control patients", "n2i nc").with_arm(Control, SIZE_STEMS),
];
pub const ARM_EXPOSURE: [Role; 2] = [
    Role::number("Treated exposure", "t1i").with_arm(Treated, EXPOSURE_STEMS),
    Role::number("Control exposure", "t2i").with_arm(Control, EXPOSURE_STEMS),
];
pub const ARM_MEAN: [Role; 2] = [
    Role::number("Treated mean", "m1i").with_arm(Treated, MEAN_STEMS),
    Role::number("Control mean", "m2i").with_arm(Control, MEAN_STEMS),
];
pub const ARM_SD: [Role; 2] = [
    Role::number("Treated SD", "sd1i").with_arm(Treated, "sd"),
    Role::number("Control SD", "sd2i").with_arm(Control, "sd"),
];

pub const ALL: &[Role] = &[
    LABEL,
    STRATUM,
    STANDARD_ERROR,
    VARIANCE,
    LOWER_LIMIT,
    UPPER_LIMIT,
    PATIENT_SD,
    LOG_RATIO,
    RATIO,
    RATIO_STANDARD_ERROR,
    ESTIMATE,
    EVENTS,
    NON_EVENTS,
    SAMPLE_SIZE,
    EXPOSURE,
    COVARIATE,
    ARM_EVENTS[0],
    ARM_SIZE[0],
    ARM_NON_EVENTS[0],
    ARM_EXPOSURE[0],
    ARM_MEAN[0],
    ARM_SD[0],
    ARM_EVENTS[1],
    ARM_SIZE[1],
    ARM_NON_EVENTS[1],
    ARM_EXPOSURE[1],
    ARM_MEAN[1],
    ARM_SD[1],
];
