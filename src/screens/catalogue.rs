//! The screens in their groups, as the header and the start page present them.

use super::*;

pub struct CatalogueEntry {
    pub screen: &'static Screen,
    /// The question that the screen answers.
    pub question: &'static str,
    /// The query whose figure illustrates the screen.
    pub thumbnail_query: &'static str,
}

const fn create_entry(
    screen: &'static Screen,
    question: &'static str,
    thumbnail_query: &'static str,
) -> CatalogueEntry {
    CatalogueEntry {
        screen,
        question,
        thumbnail_query,
    }
}

pub static SCREEN_GROUPS: [(&str, &[CatalogueEntry]); 3] = [
    (
        "One estimate",
        &[
            create_entry(
                &shrinkage::SCREEN,
                "How far does one noisy estimate move towards its prior?",
                "hide=intervals",
            ),
            create_entry(
                &commensurate::SCREEN,
                "How much does a commensurate prior borrow from a reference?",
                "link=spike-slab&y=0.8&hide=intervals,precisions",
            ),
            create_entry(
                &mixture::SCREEN,
                "How does a robust mixture prior react to a prior–data conflict?",
                "y=0.7&sd_borrow=0.1&hide=intervals",
            ),
            create_entry(
                &compare::SCREEN,
                "What does each approach gain, and what does it do to the error rates?",
                "panel=repeated&example=optimistic",
            ),
        ],
    ),
    (
        "Cohorts and trials",
        &[
            create_entry(
                &cohorts::SCREEN,
                "What do my studies say together, and what MAP prior do they give for a new one?",
                "example=ages",
            ),
            create_entry(
                &design::SCREEN,
                "How much smaller can a trial be with historical data, at an equal type I error?",
                "example=spondylitis&panel=outcomes",
            ),
        ],
    ),
    (
        "Subjects",
        &[
            create_entry(
                &subjects::SCREEN,
                "How much of this spread is between-subject variability, and how much is noise?",
                "panel=prior",
            ),
            create_entry(
                &clearance::SCREEN,
                "What do doses and concentrations say about each subject’s clearance?",
                "panel=estimates&count=6",
            ),
            create_entry(
                &pathway::SCREEN,
                "Which parameters of an exposure–response model can the data identify?",
                "example=plateau",
            ),
            create_entry(
                &growth::SCREEN,
                "How much do size and maturation explain, and what is left to borrow?",
                "panel=curve",
            ),
        ],
    ),
];
