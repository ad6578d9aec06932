fn main() {
    borrowing_lab_page::ui::start();
}
