//! The data items of NONMEM, Monolix and nlmixr2, and the headings that people type for them.

use crate::import::{Role, units};

pub const SUBJECT: Role = Role::text(
    "Subject",
    "id | subject | subjid | usubjid | patient subjectid patientid",
);
pub const TIME: Role = Role::number(
    "Time",
    "time | tafd tafe tsfd | t | hours hour datetime dtc",
)
.with_keywords("time")
.with_units(units::TIME);
pub const DATE: Role = Role::text("Date or day", "date dat1 dat2 dat3 | day studyday");
pub const CONCENTRATION: Role = Role::number(
    "Concentration",
    "conc | dv | concentration | cp | cobs | lndv logdv ldv lnconc logconc",
)
.with_keywords("conc concentration dv")
.with_units(units::CONCENTRATION);
pub const DOSE: Role = Role::number("Dose", "amt | dose | amount")
    .with_keywords("dose amt")
    .with_units(units::AMOUNT);
pub const EVENT_ID: Role = Role::number("Event identifier (EVID)", "evid");
pub const MISSING_FLAG: Role = Role::number("Missing value flag (MDV)", "mdv");
pub const INFUSION_RATE: Role = Role::number("Infusion rate", "rate");
pub const INFUSION_DURATION: Role =
    Role::number("Infusion duration", "dur duration tinf").with_units(units::TIME);
pub const ADDITIONAL_DOSES: Role = Role::number("Additional doses (ADDL)", "addl");
pub const DOSING_INTERVAL: Role = Role::number(
    "Dosing interval (II)",
    "ii | interval tau dosinginterval doseinterval",
)
.with_units(units::TIME);
pub const STEADY_STATE: Role = Role::number("Steady-state flag (SS)", "ss");
pub const WEIGHT: Role =
    Role::number("Weight", "wt wgt weight bw bodyweight | bwt wtbl wt0").with_units(units::WEIGHT);
pub const BLQ_FLAG: Role = Role::text(
    "Below the limit of quantification (BLQ)",
    "cens blq bql bloq blloq censored",
);
pub const QUANTIFICATION_LIMIT: Role =
    Role::number("Limit of quantification", "lloq loq").with_units(units::CONCENTRATION);
pub const ANALYTE: Role = Role::text("Analyte (DVID)", "dvid ytype analyte");
pub const COMPARTMENT: Role = Role::text("Compartment", "cmt");
pub const ROUTE: Role = Role::text("Route", "route adm");
pub const OCCASION: Role = Role::text("Occasion", "occ occasion period | visit visitnum");
pub const COMMENT_FLAG: Role = Role::text("Comment flag", "c");

pub const ALL: &[Role] = &[
    SUBJECT,
    TIME,
    DATE,
    CONCENTRATION,
    DOSE,
    EVENT_ID,
    MISSING_FLAG,
    INFUSION_RATE,
    INFUSION_DURATION,
    ADDITIONAL_DOSES,
    DOSING_INTERVAL,
    STEADY_STATE,
    WEIGHT,
    BLQ_FLAG,
    QUANTIFICATION_LIMIT,
    ANALYTE,
    COMPARTMENT,
    ROUTE,
    OCCASION,
    COMMENT_FLAG,
];

/// Covariates, identifiers and model output, none of which changes a dosing history.
pub const IRRELEVANT_WORDS: &str = "age sex gender race ethnic height ht hgt bmi bsa lbm ffm crcl clcr egfr gfr creat creatinine scr \
    alb albumin alt ast bili apgar apgr smoke smoking ga pma pna site centre center country year subject subjid usubjid patient \
    note notes remark remarks comment comments tad tsld ntim nominal pred ipred ipre res wres cwres iwres ires npde eta cl v ka";
