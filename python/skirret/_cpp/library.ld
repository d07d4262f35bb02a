/* Hides a library's initialisers from the loader, through which no exception may pass.
   `libraries.py` calls them under a guard. */
SECTIONS {
    .skirret_initializers : ALIGN(8) {
        skirret_export_first_initializer = .;
        KEEP (*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP (*(.init_array))
        skirret_export_end_of_initializers = .;
    }
} INSERT AFTER .data;
skirret_export_start = ADDR(.text);
