// The three ways to store games: a chunkpack, a tar of chunks, and a directory of chunks.
#pragma once

#include <memory>
#include <string>

#include "leela/data/convert/games.h"

namespace plyline::leela {

// Nothing appears before commit().
class GameSink {
public:
    virtual ~GameSink() = default;

    // Whether it needs no records of a game that has its `gzip`.
    virtual bool takes_gzip() const { return false; }

    virtual void write(const PackedGame& game) = 0;
    virtual void finish() {}
    virtual void commit() = 0;
};

// By the name of one of the three formats.
std::unique_ptr<GameSink> create_game_sink(const std::string& path, const std::string& format);

std::unique_ptr<GameSink> create_chunkpack(const std::string& path);

// These two write each game with gzip, under its own name unless that is taken or leads outside.
std::unique_ptr<GameSink> create_chunk_tar(const std::string& path);
// The directory must be new or empty.
std::unique_ptr<GameSink> create_chunk_directory(const std::string& path);

}  // namespace plyline::leela
