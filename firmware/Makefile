# Builds the sieve for an RV32IMC core such as Ibex, and for this machine to compare with.
BUILD ?= build
CROSS ?= riscv64-unknown-elf-

FLAGS := -std=c11 -O2 -ffreestanding -Wall -Wextra -Wconversion -Werror
# Linking without any library proves that none is needed.
CORE := -march=rv32imc -mabi=ilp32 -mtune=size -mno-strict-align -nostdlib -Wl,-Ttext=0x10000,-e,sieve_feed

.PHONY: all
all: $(BUILD)/sieve.elf $(BUILD)/sieve.bin $(BUILD)/sieve.symbols $(BUILD)/libsieve.so

$(BUILD)/sieve.elf: sieve.c sieve.h | $(BUILD)
	$(CROSS)gcc $(FLAGS) $(CORE) -o $@ $<

$(BUILD)/sieve.bin: $(BUILD)/sieve.elf
	$(CROSS)objcopy -O binary $< $@

$(BUILD)/sieve.symbols: $(BUILD)/sieve.elf
	$(CROSS)nm --extern-only $< > $@

$(BUILD)/libsieve.so: sieve.c sieve.h | $(BUILD)
	$(CC) $(FLAGS) -shared -fPIC -o $@ $<

$(BUILD):
	mkdir -p $@
