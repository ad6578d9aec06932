//! Every native test, in one binary so that it links once.

mod clearance;
mod compare;
mod counts;
mod design;
mod design_planning;
mod dosing_files;
mod exports;
mod goals;
mod growth;
mod homework;
mod import_properties;
mod import_rule;
mod import_support;
mod jobs;
mod joint_clearance;
mod layers;
mod lessons;
mod links;
#[path = "../../crates/borrowing-lab/tests/models/support.rs"]
mod numeric;
mod own_data;
mod own_lessons;
mod panels;
mod pathway;
mod published;
mod recovery;
mod reference;
mod sentences;
mod shapes;
mod simulations;
mod state;
mod stored;
mod support;
mod tables;
mod transfers;
mod untidy_tables;
